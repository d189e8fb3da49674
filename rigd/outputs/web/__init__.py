"""The live map, the newest fix, the event stream and the metrics, over HTTP."""
