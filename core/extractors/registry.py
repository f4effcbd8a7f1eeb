"""The extractors that a scan runs. Where two explain the same failures, the earlier one wins."""

from typing import Any

from .contract import Extractor

EXTRACTORS: tuple[Extractor[Any], ...] = ()
