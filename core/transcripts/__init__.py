"""What the agents' readers share: bytes to lines, lines to records, and records to steps."""
