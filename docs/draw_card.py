"""Draw the README's picture from the messages that the demo's sessions really give.

python docs/draw_card.py > docs/card.svg
"""

import asyncio
import tempfile
import textwrap
from html import escape
from pathlib import Path

from signkeeper.bot.cli import demo
from signkeeper.bot.telegram.client import Keyboard
from signkeeper.bot.telegram.delivery import card_message
from signkeeper.bot.views.stats import stats_lines
from signkeeper.bot.views.text import Line
from signkeeper.core.context import open_context
from signkeeper.core.learn.scan import scan
from signkeeper.core.reports.stats import stats
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.card import card_for

Message = tuple[list[Line], Keyboard]

WIDTH, MARGIN, ROW, BUTTON, COLUMNS = 350, 16, 19, 34, 40
STYLE = """\
text { font: 13px ui-monospace, Menlo, "DejaVu Sans Mono", monospace; fill: #f2f5f7 }
.bold { font-weight: bold } .dim { fill: #93a6b8 } .code { fill: #9fd8ff }
.button { text-anchor: middle }"""


async def messages() -> list[Message]:
    """The card as it arrives, the same after a tap on Approve, and /stats some sessions later."""
    with tempfile.TemporaryDirectory() as temporary:
        repo = demo.make_repository(Path(temporary, "bakery").resolve())
        async with open_context(demo.CONFIG, folder=repo.with_name("state")) as ctx:
            await scan(ctx, demo.sessions_before(repo))
            before = card_message(await card_for(ctx, 1))
            await verdicts.approve(ctx, 1, by="you")
            await apply(ctx)
            after = card_message(await card_for(ctx, 1))
            await scan(ctx, demo.sessions_after(repo))
            return [before, after, (stats_lines(await stats(ctx), brief=True), [])]


def wrapped(line: Line) -> list[str]:
    """Rows of SVG spans, broken as a narrow screen would break them."""
    text = "".join(span.text for span in line)
    styles = [span.style for span in line for _ in span.text]
    rows, at = [], 0
    for row in (row for part in text.splitlines() for row in textwrap.wrap(part, COLUMNS)):
        start = text.index(row, at)
        at = start + len(row)
        cuts = [n for n in range(start, at) if n == start or styles[n] != styles[n - 1]]
        pieces = zip(cuts, [*cuts[1:], at], strict=True)
        rows.append(
            "".join(f'<tspan class="{styles[a]}">{escape(text[a:b])}</tspan>' for a, b in pieces)
        )
    return rows


def bubble(message: Message) -> tuple[list[str], float]:
    lines, keyboard = message
    shapes, y = [], 8.0
    for line in lines:
        rows = wrapped(line)
        for row in rows:
            y += ROW
            shapes.append(f'<text x="{MARGIN}" y="{y - 4}" xml:space="preserve">{row}</text>')
        y += 5
    y += 6
    shapes.insert(0, box(0, 0, WIDTH, y, "#22364a"))
    for buttons in keyboard:
        width = (WIDTH + 4) / len(buttons)
        for index, button in enumerate(buttons):
            shapes.append(box(index * width, y + 4, width - 4, BUTTON, "#2f4a63"))
            place = f'x="{(index + 0.5) * width:.0f}" y="{y + 26}"'
            shapes.append(f'<text class="button" {place}>{escape(button.label)}</text>')
        y += BUTTON + 4
    return shapes, y


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return (
        f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}" rx="8" fill="{colour}"/>'
    )


def picture(drawn: list[tuple[list[str], float]]) -> str:
    width = len(drawn) * (WIDTH + MARGIN) + MARGIN
    height = max(height for _, height in drawn) + 2 * MARGIN
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">']
    parts += [f"<style>{STYLE}</style>", box(0, 0, width, height, "#0e1621")]
    for index, (shapes, _) in enumerate(drawn):
        left = MARGIN + index * (WIDTH + MARGIN)
        parts += [f'<g transform="translate({left} {MARGIN})">', *shapes, "</g>"]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(picture([bubble(message) for message in asyncio.run(messages())]))
