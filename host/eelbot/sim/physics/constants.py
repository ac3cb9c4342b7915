"""What every part of the physics agrees on."""

STEP_S = 0.001
GRAVITY_M_S2 = 9.81
