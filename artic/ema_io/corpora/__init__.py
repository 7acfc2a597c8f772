"""Corpus layouts. The quirks of a corpus stop in its module."""
