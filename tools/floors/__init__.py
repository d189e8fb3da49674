"""Rendered office floors, on which settings are chosen without looking at any test take."""
