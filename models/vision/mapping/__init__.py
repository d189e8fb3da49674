"""From a survey to the landmark map. Only training uses it."""
