"""How our own questions to a model are known, should its client save them as sessions."""

from posixpath import basename

from ..domain.session import Message, Session

FOLDER_PREFIX = "signkeeper-question-"
# It also keeps the client from taking a prompt's first character for a command.
OPENING = "This is an automatic question from signkeeper."


def is_own_call(session: Session) -> bool:
    first = next((step.text for step in session.steps if isinstance(step, Message)), "")
    return basename(session.cwd).startswith(FOLDER_PREFIX) or first.startswith(OPENING)
