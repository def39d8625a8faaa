"""`map`: the user's own analysis, on each catalogued file."""
