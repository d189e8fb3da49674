"""What the paper's networks and rigd's own estimators share at run time: inputs, files, beliefs."""
