"""Jobs on a whole session: check, clean, measure and summarise."""
