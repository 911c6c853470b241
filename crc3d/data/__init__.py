"""Images, data sets, downloads and the cache."""
