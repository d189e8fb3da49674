"""An evaluation's plots. Each is drawn to a given width, for a page or a phone."""
