"""Checks on the wording that a person gives a sign. Only an empty or overlong one is refused."""

import re
from collections.abc import Callable

from msgspec import structs

from ..context import Context
from ..domain.errors import UserError
from ..domain.proposal import Proposal
from ..domain.sign import Sign
from ..instructions.signs import render
from ..judges.gate import warnings_about
from ..text.redact import remover, stated_secrets

# A whole sign must fit on a card, since that is where it is approved.
LONGEST = {"title": 120, "problem": 1000, "solution": 1500}
LONGEST_SIGN = 3500  # as written, in the UTF-16 units that Telegram counts
LABEL = re.compile(r"^(?:### |\**(title|problem|solution|origin)\**:\**)", re.I | re.M)


def repeated_secret_remover(*texts: str) -> Callable[[str], str]:
    """A title may give bare the password that the solution gives as `DB_PW=…`."""
    return remover(value for text in texts for value in stated_secrets(text))


def warnings_of(proposal: Proposal) -> list[str]:
    """What a reviewer should weigh in its present wording."""
    # A correction is mostly the user's own words, which were not written to pass the gate.
    if proposal.removal or (proposal.sign.correction and not proposal.reworded):
        return []
    sign = proposal.sign
    written = structs.replace(sign, title="", problem="") if sign.correction else sign
    found = [proposal.lesson.finding.warning, *warnings_about(written)]
    return list(dict.fromkeys(filter(None, found)))


def cleaned_fields(ctx: Context, wording: dict[str, str]) -> dict[str, str]:
    remove = repeated_secret_remover(*wording.values())
    return {name: clean(ctx, remove(text), name) for name, text in wording.items()}


def clean(ctx: Context, text: str, field: str) -> str:
    """One field of a sign, with secrets removed. Raises if it is empty or too long."""
    text = ctx.scrub(text).strip()
    if not text:
        raise UserError(f"The {field} is empty. Give it a few words.")
    if len(text) > LONGEST[field]:
        raise UserError(
            f"The {field} has {len(text):,} characters, and every session would pay for them. "
            f"Shorten it to {LONGEST[field]:,}."
        )
    return text


def check_fits_a_card(sign: Sign) -> None:
    """Tabs, escapes and emoji grow when written, and could push a sign's end off its card."""
    if len(render(sign).encode("utf-16-le")) // 2 > LONGEST_SIGN:
        raise UserError("The sign is too long to be shown whole on a card. Shorten it.")


def fields_of(text: str) -> dict[str, str]:
    """Split typed text at labels such as "Problem:". Text with no label is the solution."""
    parts = LABEL.split(text)
    labels = [(label or "title").lower() for label in parts[1::2]]
    fields = {"solution": parts[0]} | dict(zip(labels, parts[2::2], strict=True))
    return {name: text for name, text in fields.items() if name in LONGEST and text.strip()}
