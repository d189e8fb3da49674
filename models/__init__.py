"""Arrays in, estimates out. Knows no socket, device or folder."""
