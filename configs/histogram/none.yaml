# No histogram: the classifier sees the features alone.
{}
