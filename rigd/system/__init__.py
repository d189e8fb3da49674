"""Files, systemd and the terminal: nothing here knows of rigs."""
