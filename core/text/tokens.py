"""How many tokens a text costs an agent."""

import math

BYTES_PER_TOKEN = 4


def tokens(text: str) -> int:
    """An estimate, since each model counts tokens differently."""
    return math.ceil(len(text.encode()) / BYTES_PER_TOKEN)
