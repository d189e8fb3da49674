"""`serve --record`: keep the recent past as walks with their fixes."""
