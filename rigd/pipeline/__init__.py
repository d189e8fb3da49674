"""From a site to a model, and from readings to a fix."""
