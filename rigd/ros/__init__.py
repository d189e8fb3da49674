"""ROS 2 without ROS: its standard messages, for DDS and for MCAP files."""
