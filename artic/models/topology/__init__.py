"""A topology for each phone, and the parts from which a search builds models."""
