"""Answers to questions about the current state. Nothing here changes it."""
