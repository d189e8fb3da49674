"""A position without landmarks. `locator` answers; the other modules train, with TensorFlow."""
