"""From a frame set to a pose in the map, and how far it can be trusted."""
