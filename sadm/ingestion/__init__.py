"""Bringing the catalogue up to date: the walk, the workers, and what changed."""
