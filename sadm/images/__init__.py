"""Finding pictures by example."""
