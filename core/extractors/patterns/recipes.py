"""A command with options that nobody would guess, which worked in several sessions."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

from ...domain.finding import Finding, Kind
from ..evidence import HABIT, grouped, sessions, sightings
from .notes import Work, settings


def recipes(notes: Sequence[Work]) -> Iterator[Finding]:
    for (job, options), runs in grouped(notes, _job_and_settings).items():
        if sessions(runs) < HABIT:
            continue
        usual = min((run.recipe for run in runs), key=len)
        kept = " and ".join(f"`{option}`" for option in options.split())
        yield Finding(
            key=f"recipe:{job}:{options}",
            kind=Kind.PATTERN,
            rule=f"Run `{usual}`, and keep {kept} when adapting it.",
            title=f"How to run {job}",
            problem=f"`{job}` is run with {kept} here, which each session has to find out.",
            evidence=sightings(runs),
            offered=False,
            category="command",
            actions=("RUN",),
            tags=("recipe", job.partition(" ")[0]),
            template=usual,
        )


def _job_and_settings(note: Work) -> tuple[str, str] | None:
    """What is run and how, whatever it is run on."""
    command = list(dropwhile(lambda word: "=" in word, note.recipe.split()))
    if not command:
        return None
    subcommands = takewhile(lambda word: word.replace(":", "").isalpha(), command[1:3])
    return " ".join((command[0], *subcommands)), " ".join(settings(note.recipe))
