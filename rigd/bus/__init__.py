"""ZeroMQ between rigd's processes and to its users."""
