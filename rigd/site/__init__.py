"""A site on disk: its configuration, points and takes."""
