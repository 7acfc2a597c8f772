"""Audio and articulation, frame by frame."""
