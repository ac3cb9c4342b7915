"""What the console displays, computed from the frame history: readings, alerts, plots, track."""
