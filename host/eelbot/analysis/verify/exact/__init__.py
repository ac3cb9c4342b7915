"""Verify a simulated run by running it again: every frame must repeat bit for bit."""
