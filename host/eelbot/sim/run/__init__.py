"""A simulated run from start to end, and what it leaves: arrays, a summary and a folder."""
