"""Figures, drawn with matplotlib. The daemon never imports these."""
