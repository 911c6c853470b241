"""Settings, splits, methods and the runs that join them."""
