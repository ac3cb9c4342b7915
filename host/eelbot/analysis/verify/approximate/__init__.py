"""Verify any other log by comparing it with a healthy simulated robot, within tolerances."""
