"""Whole protocols, from a corpus to a result."""
