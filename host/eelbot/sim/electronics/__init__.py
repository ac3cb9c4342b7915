"""Models of the electronics around the firmware: boards, CAN buses, the serial link and sensors.

All of it is compiled: see `eelbot.sim.jit`. Times are true times in nanoseconds, 0 at the start
of the scenario.
"""
