"""Small files that install with the package."""
