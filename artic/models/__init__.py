"""Acoustic models: building, training, decoding and storing them."""
