"""Corners and their descriptors."""
