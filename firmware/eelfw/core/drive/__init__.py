"""Motor code that head and nodes share: sensing, the position loop, fault detection, tests."""
