"""From views to vectors."""
