"""scikit-learn estimators on plain arrays, one sample a row."""
