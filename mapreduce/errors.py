"""What goes wrong with a job."""


class JobError(Exception):
    """It could not start, or a task failed. The message is the last that the task said."""
