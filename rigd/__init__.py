"""Indoor positioning from Wi-Fi channel state and cameras."""
