"""The Intel 5300 CSI tool: its records, its logs and its live sources."""
