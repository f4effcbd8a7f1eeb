"""Logging to stderr, with no secret in it: the bot's token is part of every Telegram address."""

import logging
from collections.abc import Callable

CHATTY = ("httpx", "httpcore", "telegram", "apscheduler", "aiosqlite", "filelock")


class _Scrubbed(logging.Formatter):
    def __init__(self, scrub: Callable[[str], str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        self._scrub = scrub

    def format(self, record: logging.LogRecord) -> str:
        # After formatting, so that tracebacks are covered too.
        return self._scrub(super().format(record))


def set_up(scrub: Callable[[str], str]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Scrubbed(scrub))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in CHATTY:
        logging.getLogger(name).setLevel(logging.ERROR)
