"""From a manifest of existing logs and pictures to a site."""
