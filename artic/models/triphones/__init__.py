"""Phone models that depend on their neighbours."""
