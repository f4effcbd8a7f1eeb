"""Recognise signkeeper's own questions to a model, in case the client saved them as sessions."""

from posixpath import basename

from ..domain.session import Message, Session

FOLDER_PREFIX = "signkeeper-question-"
# Starts every prompt. It also stops the client from reading a leading `/` or `!` as a command.
OPENING = "This is an automatic question from signkeeper."


def is_own_call(session: Session) -> bool:
    first = next((step.text for step in session.steps if isinstance(step, Message)), "")
    return basename(session.cwd).startswith(FOLDER_PREFIX) or first.startswith(OPENING)
