"""Simulate the eel robot with its real firmware."""
