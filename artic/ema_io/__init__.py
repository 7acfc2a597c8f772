"""Readers and writers: one module per file format, and one per corpus layout."""
