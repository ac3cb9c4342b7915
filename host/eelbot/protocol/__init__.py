"""The CAN protocol: the one definition of every frame, and the operator's side of it."""
