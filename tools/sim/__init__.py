"""Simulated rooms, rigs and devices, for the tests and the other tools."""
