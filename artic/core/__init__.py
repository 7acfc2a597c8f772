"""The types and conventions that every other package shares."""
