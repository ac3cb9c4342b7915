"""One pin file for each kind of board: its chip, timers and pins. `boards.pins` names one."""
