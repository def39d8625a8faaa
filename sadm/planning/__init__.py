"""From 4V XML to sized jobs."""
