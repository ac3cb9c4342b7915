"""What head and nodes both do with a motor: sense it, control it, guard it and test it."""
