"""How well each method does on a site: measuring, and showing the result."""
