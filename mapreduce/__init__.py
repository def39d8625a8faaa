"""The mrjob jobs, and the runners that launch them."""
