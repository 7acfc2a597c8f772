"""One scorer, one trellis search and one set of statistics for every model."""
