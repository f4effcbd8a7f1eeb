"""Which texts are about the same thing. It only shortlists: "use X" resembles "never use X"."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

# Scripts without spaces are compared by pairs of characters.
_WORD_CHARACTER = re.compile(r"[\w-]", re.ASCII)
_WORD = re.compile(r"(?=([\u3040-\u30ff\u4e00-\u9fff]{2}))|([^\W_\u3040-\u30ff\u4e00-\u9fff]{2,})")
_STEM = 6  # letters, so that "commits" meets "committing"


def terms(text: str) -> set[str]:
    return {pair or word[:_STEM] for pair, word in _WORD.findall(text.lower())}


def resemblance(texts: Sequence[str], others: Iterable[str]) -> list[float]:
    """For each text, from 0 to 1, how near the nearest of the others is. Rare words count most."""
    own, theirs = [*map(terms, texts)], [*map(terms, others)]
    frequency = Counter(term for found in (*own, *theirs) for term in found)
    total = len(own) + len(theirs) + 1
    weight = {term: math.log(total / count) ** 2 for term, count in frequency.items()}

    def length(found: set[str]) -> float:
        # `fsum`, since the order of a set must not change the result.
        return math.sqrt(math.fsum(weight[term] for term in found)) or 1

    holders = defaultdict(list)
    for index, found in enumerate(theirs):
        for term in found:
            holders[term].append(index)
    lengths = [*map(length, theirs)]
    nearest = []
    for found in own:
        shared: dict[int, float] = defaultdict(float)
        for term in sorted(found):
            for index in holders.get(term, ()):
                shared[index] += weight[term]
        best = max((score / lengths[index] for index, score in shared.items()), default=0)
        nearest.append(best / length(found))
    return nearest


def has_word(text: str, word: str, *, open_left: bool = False, open_right: bool = False) -> bool:
    """Whether the word is in the text, and not part of a longer one, such as `--word-two`.

    A pattern for each word would take longer to compile than to search with.
    """
    at = text.find(word)
    while word and at >= 0:
        end = at + len(word)
        starts = open_left or not _WORD_CHARACTER.match(text[at - 1 : at] if at else "")
        if starts and (open_right or not _WORD_CHARACTER.match(text, end)):
            return True
        at = text.find(word, at + 1)
    return False
