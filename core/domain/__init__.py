"""The types and rules that every other package shares. Nothing here reads or writes."""
