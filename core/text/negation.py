"""Whether a rule asks for a thing or turns it down: "use `pnpm`, not `npm`".

English is read closely. In other languages, only the commonest words for "not" are known.
"""

import re

CODE = re.compile(r"``.+?``|`[^`]*`")

_BEFORE = re.compile(
    r"(?i)(?<![\w-])(?:not(?! only)|no|never|neither|cannot|dont|\w+n['’]t|without|avoid\w*"
    r"|instead of|rather than|in place of|lacks?|forbids?|blocks|rejects|refuses|stop(?= \w+ing)"
    r"|refrain|forget|hesitate|afraid|fails?(?= without| unless)|(?<=fails )unless"
    r"|(?:drop|omit|remove|unset|replace|leave out)(?= (?:the )?(?:`|-))"
    r"|(?:leave|keep)(?= `_*` out\b)"
    r"|nicht|nie|niemals|kein\w*|ohne|(?:an)?statt|nunca|jamás|sin|en (?:vez|lugar) de|evit[ae]r?"
    r"|jamais|pas|sans|au lieu de|évite[rz]?|não|sem|em vez de|non|mai|senza|invece di|niet|nooit"
    r"|geen|не|нельзя|без|вместо)(?![\w-])|不要|不得|不能|不是|不用|而非|没有|禁止|避免|勿|别|別"
)
_AFTER = re.compile(
    r"(?i)\b(?:(?:is|are|was|stays?) (?:not|never|forbidden|banned|prohibited|blocked|denied"
    r"|refused|rejected|gone|off.limits)|(?:is|are)n['’]t|(?:must|may|should) (?:not|never) be"
    r"|nicht|nie|niemals|verboten)\b(?! (?:an? )?(?:problem|optional|harmful))"
    r"|ない|ません|ではなく|禁止|せず|마세요|마라|말 것|말고|않|금지|대신"
)
_CLAUSE_END = re.compile(
    r"(?i)[.!?:](?=\s|$)|[;,()\n—–。、；，：]| - |\b(?:and|but|so|then|because|since|otherwise"
    r"|just|always|instead(?! of))\b"
)
# After a negation, these go on with its list: "never use `a`, `b` or `c`".
_MORE_OF_A_LIST = re.compile(
    r"(?i)(?:, |and |\()(?:(?:or|nor|such as|like|including|e\.g\.,?) |`|-|\w+=|[^,;.]*,? n?or )"
)
_EMPHASIS = re.compile(r"(?i)(?<=never),? ever,?|(?<=never) (?:just|simply)|(?<=n't) just")
_CONDITION = re.compile(
    r"(?i)\s*(?:if|when|whenever|where|as|to)\b.*?(?<!not)(?<!n't)(?<!never)(?<! to)"
    r" (?=(?:use|pass|add|set|run|commit|push|skip|disable|delete) )"
)


def masked(text: str) -> str:
    """The text with the inside of each piece of code blanked out, at the same length."""
    return CODE.sub(lambda code: f"`{'_' * (len(code[0]) - 2)}`", text)


def clauses(text: str) -> list[tuple[int, int]]:
    """Where each clause starts and ends."""
    prose = _EMPHASIS.sub(lambda words: " " * len(words[0]), masked(text))
    found, start = [], 0
    for end in _CLAUSE_END.finditer(prose):
        is_negated = _BEFORE.search(prose, start, end.start())
        if not (is_negated and _goes_on(prose, end.start())):
            found.append((start, end.start()))
            start = end.end()
    return [*found, (start, len(text))]


def _goes_on(prose: str, at: int) -> bool:
    # In "don't wait, `git push -f`", the code is no further item, since none came before it.
    is_first_item = prose.startswith(", `", at) and not re.search(r"(?:`|[-=]\S+)$", prose[:at])
    has_or = re.match(r"[^;.]* n?or ", prose[at:])
    return bool(_MORE_OF_A_LIST.match(prose, at) and (has_or or not is_first_item))


def around(text: str, start: int, end: int) -> tuple[str, str]:
    """The words of its clause before and after `text[start:end]`, with code blanked out."""
    prose, bounds = masked(text), clauses(text)
    first = max(left for left, _ in bounds if left <= start)
    last = min(right for _, right in bounds if right >= end)
    return prose[first:start], prose[end:last]


def is_negated(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is turned down. Two negations cancel: "never push without …"."""
    before, after = around(text, start, end)
    # In "if it does not pass use …", the "not" belongs to the condition.
    if condition := _CONDITION.match(before):
        before = before[condition.end() :]
    before = re.sub(r"(?i)\breplace `_*` (?:with|by)\b", "", before)
    after = re.split(r"(?i)\b(?:if|when|whenever|where|that|which|until|unless|as)\b", after)[0]
    # The text after a negation may be what makes it one: "leave `-v` out".
    clause = before + masked(text)[start:end] + after
    negations = sum(found.start() < len(before) for found in _BEFORE.finditer(clause))
    return negations % 2 == 1 if negations else bool(_AFTER.search(after))
