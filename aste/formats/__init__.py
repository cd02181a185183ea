"""The files that aste reads and writes."""
