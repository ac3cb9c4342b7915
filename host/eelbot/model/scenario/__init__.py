"""Scenario files: what the operator does, what goes wrong, and what should come of it."""

from .description import Scenario, load_both, load_scenario, robot_beside, scenario_template

__all__ = ["Scenario", "load_both", "load_scenario", "robot_beside", "scenario_template"]
