"""Writing and reading 4V XML and FITS XML."""
