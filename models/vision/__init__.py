"""Positions from pictures: a map of landmarks, and poses in it."""
