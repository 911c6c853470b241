"""From a photo to landmarks, a fitted 3D head and its views."""
