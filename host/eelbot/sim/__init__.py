"""The simulated robot: the firmware on models of its boards, buses and body, in lock-step."""
