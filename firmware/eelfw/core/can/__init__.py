"""CAN frames: their queues, their CRC, and the generated identifiers and messages."""
