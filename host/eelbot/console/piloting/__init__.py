"""The pilot's side: the dead man's switch, the stick mixer and the gait presets."""
