"""Talk to a robot as it runs, by its link or a CAN adapter. Nothing here loads the simulator."""
