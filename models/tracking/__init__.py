"""The rig over time."""
