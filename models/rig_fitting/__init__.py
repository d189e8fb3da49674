"""Fit a repaired or second rig to a map that exists, which stays as it is."""
