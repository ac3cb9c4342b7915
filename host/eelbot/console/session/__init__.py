"""A console session serves the connected browsers, from a live robot or from a replayed log."""
