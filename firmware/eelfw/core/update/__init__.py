"""The updater, which runs instead of the robot. docs/updating.md has its protocol."""
