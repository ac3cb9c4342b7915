"""The hardware-in-the-loop acceptance suite of `eel hil`. docs/guides/rig.md is its manual.

`rig` reads the rig file, and `assembly` puts its boards into a simulated robot. `suite` then runs
the `checks` through a `Bench`, and `run` writes the results.
"""
