"""Why one fix is what it is: as facts, in words, and as a page."""
