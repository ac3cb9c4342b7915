"""The ways to reach a robot: its serial link, a CAN adapter, or a simulator in this process."""
