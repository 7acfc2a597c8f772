"""Articulation estimated from audio."""
