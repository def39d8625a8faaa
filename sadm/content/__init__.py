"""What the work on catalogued content shares: tasks on each file, their results, and indexes."""
