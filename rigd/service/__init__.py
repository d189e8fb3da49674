"""Install rigd as systemd services."""
