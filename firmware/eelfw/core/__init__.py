"""The work of every millisecond. It knows no chip, and `eelbot.compiler` makes machine code of it.

Start reading at `Node.tick` in node/node.py, or at `Head.tick` in head/head.py.
"""
