"""Signal processing on sensor positions."""
