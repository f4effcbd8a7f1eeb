"""The checks that every judge's lesson must pass."""

from ..domain.finding import Finding
from .history import History


def objection(finding: Finding, history: History) -> str:
    """Why the lesson must not be proposed, or "" if it may be."""
    if not history.episodes(sighting.ref for sighting in finding.evidence):
        return "it cites no episode"
    return ""
