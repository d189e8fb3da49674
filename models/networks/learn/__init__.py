"""How the networks are built and trained. Nothing here is imported at run time."""
