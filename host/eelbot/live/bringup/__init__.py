"""Bring a new robot up: jog one motor, record its step response, and read raw inputs."""
