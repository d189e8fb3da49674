"""A map of landmarks made from the survey's pictures, and poses found in it."""
