"""Recognition of words."""
