"""What the drivers raise."""


class DriverError(Exception):
    """A device or a recording can't be used. The message names it, and the cause."""
