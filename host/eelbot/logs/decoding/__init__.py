"""Turn a log's frames into physical values, by the robot's definitions or by any DBC file."""
