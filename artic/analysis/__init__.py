"""Scores and summaries."""
