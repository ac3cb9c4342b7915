"""The acceptance checks. Each uses only what a real rig shows: frames, and replies to probes."""
