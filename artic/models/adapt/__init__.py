"""Fitting a trained model to new speakers."""
