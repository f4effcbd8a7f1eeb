"""From a lesson to a committed sign: proposing, verdicts, writing, and upkeep."""
