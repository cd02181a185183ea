"""The one exception that stands for a mistake in what the user supplied."""


class AsteError(Exception):
    """A missing file, a bad label or setting. The CLI prints its message without a traceback."""
