"""Errors that front ends show as they are. Anything else is our bug, and goes to the log."""

OUR_BUG = "That is a bug in signkeeper: the log has the details. Upgrade it, or reinstall it."


class UserError(Exception):
    """Something the user can put right; the message says how."""


class NotFound(UserError):
    """The proposal, session or project that was named does not exist."""


class Conflict(UserError):
    """The request came too late: the proposal was decided, or reworded, since it was shown."""


class StoreError(UserError):
    """The database cannot be used for now. What was asked for did not happen."""
