"""Tools other than the shell that fail the same way across sessions, and what then worked."""

from ..contract import Extractor
from .findings import conclude
from .notes import ToolNote, observe

TOOLS = Extractor("tools", 2, ToolNote, observe, conclude)
