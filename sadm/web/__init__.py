"""`serve`: the report and the searches, in a browser."""
