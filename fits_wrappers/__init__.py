"""One file in, one consolidated description out."""
