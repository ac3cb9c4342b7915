"""The settings that can be changed over bus 2: name, lowest and highest value.

A setting's key is its place here, in frames and in flash: add rows only at the end.
"""

MOTOR_KEYS = 32  # The head's own settings have the keys from here on.
IMU_KEY = 63  # It reads 1 if the IMU's calibration is stored, and a discard forgets that.

OF_A_MOTOR = (
    ("kp_v_per_rad", 0, 20_000),
    ("ki_v_per_rad_s", 0, 20_000),
    ("kd_mv_s_per_rad", 0, 200_000),
    ("feed_forward_milli", 0, 1500),
    ("resistance_mohm", 1000, 500_000),
    ("current_limit_ma", 10, 2000),
    ("rated_current_ma", 10, 2000),
    ("homing_current_ma", 10, 2000),
    ("zero_offset_mdeg", -1000, 1000),
)
OF_THE_HEAD = (
    ("depth_limit_mm", 500, 80_000),
    ("cell_warn_mv", 2500, 4200),
    ("cell_flat_mv", 2500, 4200),
    ("hull_low_pa", -80_000, 80_000),
    ("hull_high_pa", -80_000, 80_000),
    ("heading_kp_milli", 0, 1000),
    ("heading_ki_milli", 0, 500),
    ("most_bend_mdeg", 0, 15_750),
    ("depth_kp_mdeg_per_m", 0, 100_000),
    ("depth_ki_mdeg_per_m", 0, 50_000),
    ("most_pitch_mdeg", 0, 45_000),
    ("pitch_to_fins_milli", 0, 10_000),
    ("pitch_to_bend_milli", 0, 500),
    ("roll_to_fins_milli", 0, 10_000),
    ("depth_zero_mm", -3000, 700),
    ("unwatched_ms", 1000, 600_000),
)
CURRENT_LIMIT_ROW = 5
CELL_WARN_ROW, CELL_FLAT_ROW, HULL_LOW_ROW, HULL_HIGH_ROW = 1, 2, 3, 4
# Each first one must stay below its second.
ORDERED = (("cell_flat_mv", "cell_warn_mv"), ("hull_low_pa", "hull_high_pa"))
