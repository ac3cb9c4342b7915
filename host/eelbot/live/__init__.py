"""Talk to a robot while it runs, over its serial link or a CAN adapter.

`transport/` moves frames. A `Session` listens and pilots on top of that, and a `ConnectedRobot`
adds which robot it is, its status and its recording. `api.py`, `run_scenario.py`, `record_log.py`
and `replay_log.py` are what scripts and commands call. `settings/` and `bringup/` send requests to
single boards.
"""
