"""Read and change the settings that a robot's boards store, and read their flash."""
