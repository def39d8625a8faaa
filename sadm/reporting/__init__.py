"""The report: one HTML page for people."""
