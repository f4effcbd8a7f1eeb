"""The only part of a transcript that a model sees: what a person typed, and the call before it."""

from collections.abc import Iterator, Sequence
from functools import partial
from posixpath import basename

from ..domain.session import Call, Session
from ..extractors.contract import Extractor
from ..extractors.stated.clauses import sentences
from ..extractors.stated.languages import detect
from ..extractors.stated.terms import terms
from ..extractors.stated.turns import turns
from ..store.model import EXCERPTS, Excerpt
from ..text.redact import scrub
from ..text.typed import typed_lines

LONGEST_CONTEXT = 80


def extractor(secrets: Sequence[str]) -> Extractor[Excerpt]:
    """It only takes notes; what they teach is known once the model has read them."""
    return Extractor(EXCERPTS, 1, Excerpt, partial(_observe, secrets), conclude=lambda notes: ())


def _observe(secrets: Sequence[str], session: Session, _root: str) -> Iterator[Excerpt]:
    for turn in turns(session):
        message = turn.message
        # Redacted whole: once it is cut up, a secret may no longer look like one.
        lines = typed_lines(scrub(message.text, secrets))
        text = "\n".join(" ".join(part.split()) for line in lines for part in sentences(line))
        if names_something(text):
            context = _context(turn.before[-1], secrets) if turn.before else ""
            yield Excerpt(
                ref=message.ref, session=session.id, at=message.at, text=text, context=context
            )


def names_something(text: str) -> bool:
    """False for "yes" or "commit and push", which are not worth a token."""
    tongue = detect(text)
    has_words = len(text.split()) > 2 or not tongue.spaced
    return has_words and bool(terms(text, tongue).own)


def _context(call: Call, secrets: Sequence[str]) -> str:
    did = scrub(call.command or f"{call.tool} {basename(call.path)}", secrets)
    return did.strip().partition("\n")[0][:LONGEST_CONTEXT]
