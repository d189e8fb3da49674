"""Time and accuracy, beside peers."""
