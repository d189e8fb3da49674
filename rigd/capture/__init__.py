"""From a rig's readings to samples: frame sets with the packets of their time."""
