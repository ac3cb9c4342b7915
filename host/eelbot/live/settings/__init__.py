"""Read and change the settings that are stored on a robot's boards."""
