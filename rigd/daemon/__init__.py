"""`rigd serve`: a capture and an inference process, and the supervisor of both."""
