"""Errors in the code that recur across sessions, and the kind of edit that cures each."""

from ..contract import Extractor
from .findings import conclude
from .notes import CuredError, observe

CODE_ERRORS = Extractor("code-errors", 1, CuredError, observe, conclude)
