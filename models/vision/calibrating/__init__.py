"""The rig as it is now: fitted together with each pose, while its cameras check each other."""
