"""Record a walk, and judge it while the surveyor is still pushing."""
