"""Read a CAN log of any format as a stream of arrays. Start at `log.Log`."""
