"""Settings that can change on the robot, and all that a board keeps in its flash."""
