"""A whole simulated run: `play` runs a scenario, and `summary` and `folder` write its results."""
