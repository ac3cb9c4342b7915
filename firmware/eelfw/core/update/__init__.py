"""The updater, which runs instead of the robot. docs/reference/protocol.md has its protocol."""
