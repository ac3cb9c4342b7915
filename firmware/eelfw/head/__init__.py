"""The firmware of the head's board. `head.Head.tick` is the place to start reading."""
