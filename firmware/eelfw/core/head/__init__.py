"""The firmware of the head's board. `Head.tick` in head.py is the place to start reading."""
