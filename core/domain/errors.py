"""Errors that front ends show as they are. Anything else is our bug, and goes to the log."""

OUR_FAULT = "That is a fault in signkeeper: the log has the details. Upgrade it, or reinstall it."


class UserError(Exception):
    """Something the user can put right; the message says how."""


class NotFound(UserError):
    """The proposal, session or project that was named does not exist."""


class Conflict(UserError):
    """The request was overtaken: settled the other way, or reworded since it was shown."""


class StoreError(UserError):
    """The database cannot be used for now. What was asked for did not happen."""
