"""FITS XML, out and in."""
