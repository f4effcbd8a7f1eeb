"""The English words that limit a rule to some cases, which a guard cannot tell from the others."""

import re

from ..text.negation import CODE

EXCEPTION = re.compile(
    r"(?i)\b(?:unless|except|exception(?=s?:|s? (?:is|are))|only (?:if|when|for|in|on)"
    r"|only(?=[.:;)]|$)|if (?:you must|needed|necessary)|you may|go ahead|appl(?:y|ies) (?:to|when)"
    r"|(?:if|when) (?:I|the user|(?:\w+ ){0,2}(?:asked|told|requested))"
    r"|(?:is|are|'s) (?:fine|ok|okay|allowed)|ask (?:\w+ )?first|until(?!-)|exempt(?:ed)?"
    r"|by default|(?:may|can) do (?:so|it|this|that)|you can(?!'t| ?not| use §| run §))\b"
)
OPENS_A_CONDITION = re.compile(
    r"(?i)(?:but |only |not |working )?(?:if|when|whenever|while|where|during|before|after"
    r"|once|for|on|at|inside|within|outside|with|without|to|from"
    r"|in(?! this (?:repo|project)| place of))\b"
)
SETTING = re.compile(
    r"(?i)\b(?:windows|wsl|linux|mac(?:os)?|ci|production|staging|locally|sandbox|worktrees?"
    r"|sub-?agents?)\b"
)
_LIMITS = re.compile(
    r"(?i)\b(?:if|when|whenever|while|during|before|after|once|only|otherwise|without|exceptions?"
    r"|examples?|optional|deprecated|obsolete|allowed|permitted|ok|okay|fine)\b"
)
# These read like conditions, and exclude nothing.
_ALWAYS = re.compile(
    r"(?i)\b(?:(?:when|while) working (?:with code )?(?:in|on|with) this \w+|in general"
    r"|(?:with )?no exceptions?|without exception|at all times|not (?:allowed|permitted)"
    r"|under any circumstances"
    r"|for (?:all |AI |coding )*(?:agents|assistants|claude(?: code)?|codex|gemini))\b"
)
_BUT = re.compile(
    r"(?i)(?:except|exempt|unless|but|however|only (?:if|when)|th\w+ (?:\w+ ){0,2}appl)"
)


def is_a_condition(text: str) -> bool:
    """Whether a heading, a lead-in or a sub-bullet may limit the rule that it goes with."""
    prose = _prose(text)
    limits = EXCEPTION.search(prose) or _LIMITS.search(prose) or SETTING.search(prose)
    return bool(limits or OPENS_A_CONDITION.match(prose))


def opens_with_a_condition(text: str) -> bool:
    return bool(OPENS_A_CONDITION.match(_prose(text)))


def is_an_afterthought(text: str) -> bool:
    """Whether it takes back some of what came before it."""
    return bool(_BUT.match(_prose(text)))


def _prose(text: str) -> str:
    prose = _ALWAYS.sub("", re.sub(r"[*_]", "", CODE.sub("§", text)))
    return re.sub(r"^[^A-Za-z§]+", "", prose).strip()
