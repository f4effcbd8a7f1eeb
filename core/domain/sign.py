"""A sign: one rule, as it is written into an instruction file."""

from enum import StrEnum

import msgspec


class Layout(StrEnum):
    SECTION = "section"
    BULLET = "bullet"
    LEARNING = "learning"


class Sign(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    title: str
    problem: str
    solution: str
    origin: str
    layout: Layout = Layout.SECTION
    heading: str = ""  # Where a bullet goes, such as "## Database Conventions".
    learning: str = ""  # success, failure or insight.
    date: str = ""
    iteration: str = ""
    tags: tuple[str, ...] = ()
