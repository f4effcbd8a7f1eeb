"""The HTTP API, for other agents on this machine."""
