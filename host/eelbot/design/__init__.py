"""Design tools: sweeps and gait search, wrist kinematics, the wheeled snake, URDF and fractals.

Each tool is a sub-package, and draws its results in its own `page` module.
"""
