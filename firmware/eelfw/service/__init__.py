"""The main loop's work: settings, flash and updates. It is interpreted, and may allocate."""
