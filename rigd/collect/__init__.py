"""Record takes, and judge them while the surveyor is still on the mark."""
