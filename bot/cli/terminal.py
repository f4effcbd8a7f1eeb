"""Printing and asking. Results go to stdout, all else to stderr; piped output is plain."""

import json
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import click

from ..views.text import Line, line

STYLES = {"": "", "bold": "bold", "dim": "dim", "code": "cyan", "block": "green"}


def show(*lines: Line | str) -> None:
    rows = [line(row) if isinstance(row, str) else row for row in lines]
    if not sys.stdout.isatty():
        for row in rows:
            _echo("".join(f"`{s.text}`" if s.style == "code" else s.text for s in row))
        return
    from rich.console import Console
    from rich.padding import Padding
    from rich.text import Text

    console = Console(highlight=False)
    for row in rows:
        text = Text.assemble(*((span.text, STYLES[span.style]) for span in row))
        is_block = any(span.style == "block" for span in row)
        console.print(Padding(text, (0, 2), expand=False) if is_block else text)


def _echo(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(text.encode(encoding, "replace").decode(encoding))


def show_groups(groups: Iterable[list[Line]]) -> None:
    for group in groups:
        show(*group, "")


def show_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2 if sys.stdout.isatty() else None, default=str))


def tell(text: str) -> None:
    click.echo(text, err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        tell(f"Warning: {warning}")


def ask(question: str) -> str | None:
    """One line, or None at the end of the input."""
    click.echo(f"{question} ", nl=False, err=True)
    # asyncio's own handler would hold Ctrl-C back until Enter is pressed.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        answer = sys.stdin.readline() if sys.stdin else ""
    finally:
        signal.signal(signal.SIGINT, handler)
    if not (answer and sys.stdin.isatty()):
        tell("")
    return answer.strip() if answer else None


def interactive() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the work done and the total."""
    with ExitStack() as stack:
        # Start the bar late: it runs a thread, and `preview` can fork only while there is none.
        started = cache(lambda: _start_bar(stack))

        def advance(done: int, total: int) -> None:
            if sys.stderr.isatty():
                started()(done, total)

        yield advance


def _start_bar(stack: ExitStack) -> Callable[[int, int], None]:
    from rich.console import Console
    from rich.progress import Progress

    bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
    task = bar.add_task("Reading transcripts", total=None)
    return lambda done, total: bar.update(task, completed=done, total=total)


def show_diff(diff: str, as_json: bool, *, if_empty: str = "Nothing would change.") -> None:
    if as_json:
        show_json({"diff": diff})
    else:
        click.echo(diff or f"{if_empty}\n", nl=False)
