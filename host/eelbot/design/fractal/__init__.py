"""Featherstone's fractal robots, the stress tests of the dynamics. See docs/guides/urdf.md."""
