"""Run one motor at a time, and read raw inputs: for bringing a robot up."""
