"""The extractors that a scan runs. Where two explain the same failures, the earlier one wins."""

from collections.abc import Sequence
from typing import Any

from .calls import CALLS
from .code_errors import CODE_ERRORS
from .contract import Extractor
from .messages import MESSAGES
from .patterns import PATTERNS
from .rules import PREDEFINED, Rule
from .rules import extractor as rule_extractor

EPISODE_EXTRACTORS: tuple[Extractor[Any], ...] = (CALLS, MESSAGES)


def extractors(rules: Sequence[Rule] = ()) -> tuple[Extractor[Any], ...]:
    """Every extractor, given the user's own rules; one of those replaces ours of its name."""
    return (
        rule_extractor((*PREDEFINED, *rules)),
        *EPISODE_EXTRACTORS,
        CODE_ERRORS,
        PATTERNS,
    )
