"""The firmware of a vertebra's board. `node.Node.tick` is the place to start reading."""
