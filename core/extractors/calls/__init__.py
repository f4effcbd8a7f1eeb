"""Gathering a session's failed calls, each with what the agent did next, and what worked."""

from ...domain.episode import FailedCall, Success
from ..contract import Extractor
from .gather import observe
from .predecessors import PREDECESSORS

CALLS = Extractor(
    "calls", 2, FailedCall | Success, observe, conclude=None, predecessors=PREDECESSORS
)
