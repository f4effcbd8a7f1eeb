"""A section says each thing once: a title of a few words, the cause if one is known, the rule."""

import re
from itertools import pairwise, takewhile

from msgspec.structs import replace

from ..domain.duplicates import CODE, SENTENCE_END, content_terms, normalised
from ..domain.finding import Finding
from ..extractors.lasting import LASTING
from ..judges.memo import Memo
from ..judges.rule_sentence import VERBS
from ..text.paths import without_temporary_paths

FEW_WORDS, MOST_WORDS, LONGEST_TITLE = 5, 7, 60
LONGEST_SUBJECT = 3  # words
_VERBS = {*VERBS.split(), "ensure", "return", "treat", "try", "send", "show", "stop", "skip"}
_OCCASION = re.compile(r"^(?:when\w*|before|after|if|every|each|in|for|on|to)\b[^,]*, ", re.I)
_ORDER = re.compile(
    r"^(?:(?:please|we|you|always|never|ever|only|do not|don['’]t|must|should|\w{3,}(?<!p)ly"
    r"|from now on,?|(?:remember|make sure|be sure) to) )+",
    re.I,
)
_WORD = re.compile(r"(?:`[^`]+`|\S)+")
_ENDS_A_CLAUSE = re.compile(
    r"because|so|since|unless|instead|rather|not|never|but|which|that|when\w*|if|while|then|until"
    r"|[-—–]+|\(.*",
    re.I,
)
_FOLLOWS_A_SUBJECT = re.compile(r"is|are|must|should|has|have|needs?|go|goes|lives?")
_STARTS_A_PHRASE = re.compile(
    r"and|or|as|at|by|for|from|in|into|of|on|over|to|under|via|with|without|before|after|through",
    re.I,
)
_ARTICLE = re.compile(r"an?|the|any|all|your|our", re.I)
_DOUBLES_ITS_END = re.compile(r"(?:[^aeiou]*[aeiou][^aeiouwxy]|commit|prefer|format|omit|\w+set)")
_KEYWORD = re.compile(r"[ァ-ヶー]{2,}|[一-龥]{2,}|[^\Wぁ-龥][^\sぁ-龥,;:、。，]*[^\Wぁ-龥]")
_SAYS_NOTHING = content_terms("agents guess path tool call fails error script exited code 1")


def concise(finding: Finding, memo: Memo | None = None) -> Finding:
    """With a fit title, and no more of a cause than is whole, lasting and not in the rule."""
    title, problem = (memo or Memo()).call(_worded, finding.rule, finding.title, finding.problem)
    return replace(finding, title=title, problem=problem)


def _worded(rule: str, title: str, problem: str) -> tuple[str, str]:
    said = _content(rule)
    if not (_is_whole(title) and _is_short(title)) or normalised(title) == normalised(rule):
        title = title_for(rule)
    sentences = SENTENCE_END.split(problem)
    new = [one for one in sentences if _is_whole(one) and _content(one) - said]
    return title, " ".join(new)


def _is_whole(text: str) -> bool:
    return "…" not in without_temporary_paths(text)


def _content(text: str) -> set[str]:
    return content_terms(text) - _SAYS_NOTHING


def title_for(rule: str) -> str:
    """What a rule is about: "Pushing to main" for "Never push to main without asking."

    It names the subject and gives no order, since a shortened order could be a wrong one.
    """
    text, occasions = _OCCASION.subn("", without_temporary_paths(rule.strip().partition("\n")[0]))
    words = _first_clause(_ORDER.sub("", text))
    subject = list(takewhile(lambda word: not _FOLLOWS_A_SUBJECT.fullmatch(word), words))
    opening = words[0].lower() if words else ""
    is_order = _ORDER.match(text) or (occasions and not _ARTICLE.fullmatch(opening))
    if subject != words and len(subject) <= LONGEST_SUBJECT and not _ORDER.match(text):
        title = _plain(subject)
    elif opening.replace("-", "").isalpha() and (is_order or opening in _VERBS):
        title = _plain([_gerund(words[0]), *_few(subject[1:])])
    elif len(words) < len(_WORD.findall(text)) and _is_short(" ".join(words)):
        title = _plain(_few(words))
    else:
        title = _keywords(text)
    title = title if _is_short(title) else _keywords(text) or "Rule"
    return re.sub(r"(?<!\w)@", "", title)  # outside backticks, `@scope/name` is an import


def _is_short(title: str) -> bool:
    return 0 < len(title.split()) <= MOST_WORDS and len(title) <= LONGEST_TITLE


def _first_clause(text: str) -> list[str]:
    words: list[str] = []
    for word, following in pairwise([*_WORD.findall(text), ""]):
        is_another_order = word == "and" and following in _VERBS
        if words and (is_another_order or _ENDS_A_CLAUSE.fullmatch(word)):
            break
        words.append(word.rstrip(",;:.!?。"))
        if words[-1] != word:
            break
    return words


def _few(words: list[str]) -> list[str]:
    """The most whole phrases that are still few words."""
    ends = [index for index, word in enumerate(words) if _STARTS_A_PHRASE.fullmatch(word)]
    fitting = (end for end in (*ends, len(words)) if len(_plain(words[:end]).split()) <= FEW_WORDS)
    kept = [word for word in words[: max(fitting, default=len(words))] if word != "…"]
    while kept and (_STARTS_A_PHRASE.fullmatch(kept[-1]) or _ARTICLE.fullmatch(kept[-1])):
        kept.pop()
    return kept


def _plain(words: list[str]) -> str:
    """Without backticks, and with only the first words of a command."""
    return CODE.sub(
        lambda code: " ".join(re.split(r" [<{|&]", code[1])[0].split()[:3]), " ".join(words)
    )


def _gerund(verb: str) -> str:
    verb = verb.lower()
    if _DOUBLES_ITS_END.fullmatch(verb):
        verb += verb[-1]
    elif len(verb) > 2 and verb.endswith("e") and not verb.endswith("ee"):
        verb = verb[:-1]
    return f"{verb.capitalize()}ing"


def _keywords(text: str) -> str:
    """For a rule that is not an English order: its first code, or else its longest words."""
    if (code := CODE.search(text)) and _is_short(name := _plain([code[0]])):
        return name
    words = [word for word in _KEYWORD.findall(text) if not LASTING.fullmatch(word.lower())]
    words = [word for word in dict.fromkeys(words) if len(word) < LONGEST_TITLE // 3]
    longest = sorted(words, key=len, reverse=True)[:3]
    return ", ".join(word for word in words if word in longest)
