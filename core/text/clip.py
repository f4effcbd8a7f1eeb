"""Shortening text for a title or a card."""


def clip(text: str, limit: int) -> str:
    """The text on one line, cut to `limit` characters with an ellipsis."""
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def clip_word(word: str, limit: int, at: int | None = None) -> str:
    """A long path or argument, cut to the part around `at`. Without that, a path keeps its end."""
    if len(word) <= limit:
        return word
    if at is None:
        at = len(word) if "/" in word and " " not in word and "://" not in word else 0
    start = max(0, min(at - limit // 3, len(word) - limit + 1))
    if start:
        start = next((place for place in range(start, at) if word[place] in "/ "), start)
    return clip("…" * bool(start) + word[start:], limit)


def clip_error(text: str, limit: int) -> str:
    """As `clip`, but long paths give way first, and it ends with a whole word."""
    words = text.split()
    if len(" ".join(words)) > limit:
        words = [clip_word(word, limit // 3) if "/" in word else word for word in words]
    text = " ".join(words)
    return text if len(text) <= limit else f"{text[: limit - 2].rsplit(' ', 1)[0]} …"
