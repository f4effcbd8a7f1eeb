"""Delivering signs on a branch of our own, and by pull request. No checkout is touched."""
