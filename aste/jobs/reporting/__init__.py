"""The report on mined output: one HTML page, and its tables as CSV."""
