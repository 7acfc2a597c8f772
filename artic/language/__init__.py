"""Which phones and words may follow each other."""
