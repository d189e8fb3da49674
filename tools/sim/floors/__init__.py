"""Rendered office floors, on which settings are chosen without looking at any test take."""

FLOORS = 16
# These have small rooms, scattered marks, wide lenses and soft pictures.
CASUAL = (2, 5, 8, 11, 12, 13, 14, 15)
