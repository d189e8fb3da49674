"""What the models raise."""


class ModelError(Exception):
    """A model can't be trained, loaded or run as asked. The message says why."""
