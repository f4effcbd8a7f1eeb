"""Lessons that people stated: what they said was to last, and what they keep having to ask for."""

from ..contract import Extractor
from .lessons import conclude
from .remarks import Remark, observe

EXTRACTOR = Extractor(name="stated", version=2, note=Remark, observe=observe, conclude=conclude)
