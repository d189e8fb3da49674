"""`rigd export`: recordings and results in the formats of other tools, a module for each."""
