"""Lenses, the rig, rays, and relative poses."""
