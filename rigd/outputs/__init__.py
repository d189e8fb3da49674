"""Where fixes go. No output may ever delay a fix or grow a queue."""
