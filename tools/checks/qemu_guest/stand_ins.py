"""Makes every Python of the guest take mac80211_hwsim for the CSI tool's driver."""

from rigd.drivers.csi import card

card.DRIVER = "mac80211_hwsim"
for name, answer in {
    "has_patched_driver": lambda self: True,
    "connector_group": lambda self: 26 if self.is_loaded() else None,
    "_is_5300": lambda self, device: (device / "driver").resolve().name == card.DRIVER,
    # Also a file in debugfs that only root writes. The rate's lowest bit keeps the radios in touch.
    "rate_files": lambda self, _: list(self.root.glob("sys/kernel/debug/ieee80211/*/hwsim/group")),
}.items():
    setattr(card.Card, name, answer)
