"""Constants that the physics, the electronics and the design tools share."""

STEP_S = 0.001  # of the physics
STEP_NS = round(STEP_S * 1e9)
GRAVITY_M_S2 = 9.81
