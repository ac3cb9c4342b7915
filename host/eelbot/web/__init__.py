"""What all web pages share, and the report of a run."""
