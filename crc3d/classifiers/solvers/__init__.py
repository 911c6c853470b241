"""The numerical cores under the classifiers."""
