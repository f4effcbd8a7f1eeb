"""A quick test of whether a call could concern a guard: does it have the guard's words?

Every call of an agent comes through here, so this module imports nothing.
"""

_SEPARATORS = str.maketrans(dict.fromkeys("!\"#$%&'()*+,./:;<=>?@[\\]^`{|}~", " "))


def split(text: str) -> list[str]:
    return text.translate(_SEPARATORS).split()


def words_in(text: str) -> set[str]:
    """With `-r` and `-f` for `-rf`, `+` for `+main`, and both halves of `docker-compose`."""
    words = set(split(text.replace("docker-compose", "docker-compose docker compose")))
    words |= {"+"} if "+" in text else set()
    joined = [word for word in words if word[0] == "-" and word[1:].isalpha()]
    return words | {f"-{letter}" for word in joined for letter in word[1:]}


def has_words(words: set[str], needed: str) -> bool:
    """`needed` is such as `git push --force|-f`: each word, in one of its spellings."""
    return all(not words.isdisjoint(word.split("|")) for word in needed.split())
