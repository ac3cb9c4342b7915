"""Write run folders, candump text, and decoded values as CSV or MCAP."""
