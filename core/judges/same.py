"""Whether two lessons are about the same fact. Their evidence decides, not their wording."""

from collections.abc import Set

from ..text.similarity import terms


def same_fact(
    rule: str, refs: Set[str], other_rule: str, others: Set[str], *, stated: bool
) -> bool:
    """True if most of the smaller lesson's evidence is also the other's."""
    if 2 * len(refs & others) <= min(len(refs), len(others)):
        return False
    # One message can hold several rules, so there the words must agree too.
    ours, theirs = terms(rule), terms(other_rule)
    return not stated or 2 * len(ours & theirs) >= min(len(ours), len(theirs))
