"""Map a walk: odometry, keyframes, loops and stops."""
