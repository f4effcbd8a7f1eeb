"""Instruction files: which one, how it is edited, and how the edit is committed."""
