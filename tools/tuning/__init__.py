"""Choosing settings, without test takes."""
