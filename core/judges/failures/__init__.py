"""The plain judge of failures."""
