"""Faults, kills, hours and virtual devices: too slow for the tests."""
