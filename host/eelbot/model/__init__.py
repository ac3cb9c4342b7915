"""The two files that users type: the robot file and the scenario file."""
