"""The user's settings, and where signkeeper keeps its own files."""
