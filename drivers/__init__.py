"""Devices and their recordings, as packets and frames. Knows no site and no model."""
