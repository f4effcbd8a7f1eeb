"""Characters that show as nothing, and so can hide from a reviewer what a model reads."""

import re

# Unicode's default ignorable code points, with the other format marks and blanks that do not show.
_INVISIBLE = (
    "\x80-\x84\x86-\x9f\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f"
    "\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffc"
    "\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d159\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
_ASCII = bytes(range(128))
_RUN = re.compile(f"[{_INVISIBLE}]+")
_JOINED_LETTER = "[\u0620-\u06d3\u06fa-\u08ff\u0900-\u0dff\u1000-\u109f\u1780-\u17b3\u17b6-\u17d3]"
_EMOJI = (
    "[\u00a9\u00ae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935"
    "\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
# These change how their neighbours are drawn.
_NEEDED = re.compile(
    f"(?<={_JOINED_LETTER})[\u200c\u200d](?={_JOINED_LETTER})"  # in Persian and Indic words
    "|(?<=[\u094d\u09cd\u0d4d\u0dca])[\u200c\u200d]"  # after a virama that ends a word
    f"|(?<={_EMOJI})(?:\ufe0f?\u200d(?={_EMOJI})|\ufe0f)"  # in a joined or a coloured emoji
    "|(?<=[0-9#*])\ufe0f(?=\u20e3)"  # in a keycap
)


def visible(text: str) -> str:
    """The text without invisible characters, except those that a word or an emoji needs."""
    if text.isascii():
        return text
    # For speed: most texts have only a few characters that are not ASCII.
    others = text.encode(errors="surrogatepass").translate(None, _ASCII)
    return _RUN.sub(_kept, text) if _RUN.search(others.decode(errors="surrogatepass")) else text


def _kept(run: re.Match[str]) -> str:
    needed = _NEEDED.match(run.string, run.start())
    return run[0] if needed and needed.end() == run.end() else ""
