"""Check a rig, and say how to mend what is wrong."""
