"""The firmware of a vertebra's board. `Node.tick` in node.py is the place to start reading."""
