"""Instruction files: which one a sign goes to, how it is edited, and how that is committed."""
