"""The structure of a Markdown file, by line: its headings, and the parts to stay out of."""

import re
from dataclasses import dataclass
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

BOM = "\ufeff"
# With `+2`, a sign ends two lines below its solution's first: what follows those is a person's.
SIGN_MARK = re.compile(r"<!-- sign:(?P<id>[\w-]+)(?: \+(?P<more>\d{1,6}))? -->\s*$")
HEADING_MARK = "<!-- signs -->"  # The heading below is ours, and goes with its last sign.
END_MARK = "<!-- /signs -->"  # Parts a sign from what follows; last, it says "no final newline".
FILE_MARK = "<!-- signs:file -->"  # The file is ours, and goes with its last sign.

_PARSER = MarkdownIt("commonmark").disable("inline")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FRONT_MATTER_ENDS = {"---": ("---", "..."), "+++": ("+++",)}
_DELIMITER = re.compile(
    r" {0,3}(?:<!--(?P<comment>.*?)-->|<(?P<tag>/?[\w-]+)(?: [^<>]*)?>\s*$"
    r"|#+ (?P<shout>(?:BEGIN|START|END)\b.*))"
)
_OPENING_WORDS = {"begin", "start"}


@dataclass(frozen=True)
class Heading:
    level: int
    title: str
    top: int  # Its first line, or that of our mark above it.
    body: int  # The line after it.
    ours: bool


@dataclass(frozen=True)
class Outline:
    bom: str
    raw: tuple[str, ...]  # Lines with their ends.
    lines: tuple[str, ...]  # The same, without.
    headings: tuple[Heading, ...]
    items: tuple[range, ...]  # The outermost bullets.
    fenced: frozenset[int]
    managed: tuple[range, ...]  # Blocks that other tools rewrite.
    end: int  # The end of the file, or the start of a fence or comment that is never closed.

    def is_blank(self, line: int) -> bool:
        return not self.lines[line].strip(" \t")

    def is_free(self, line: int) -> bool:
        return line < self.end and not any(line in block for block in self.managed)

    def next_text(self, line: int) -> int:
        """The first line from `line` on that is not blank, or the number of lines."""
        while line < len(self.lines) and self.is_blank(line):
            line += 1
        return line

    def previous_text(self, line: int) -> int:
        """The last line before `line` that is not blank, or -1."""
        line -= 1
        while line >= 0 and self.is_blank(line):
            line -= 1
        return line

    def section(self, heading: Heading, *, subsections: bool = True) -> range:
        """The lines under a heading, as far as they are ours to add to."""
        deepest = heading.level if subsections else 6
        stops = [other.top for other in self.headings if other.level <= deepest]
        stops += [block.start for block in self.managed]
        stops += [self.end, len(self.lines)]
        return range(heading.body, min(stop for stop in stops if stop >= heading.body))

    def above(self, line: int, *, level: int = 6) -> Heading | None:
        """The nearest heading above a line, of that level or a higher one."""
        earlier = (one for one in reversed(self.headings) if one.body <= line)
        return next((one for one in earlier if one.level <= level), None)


@lru_cache(maxsize=8)
def outline(text: str) -> Outline:
    bom = BOM if text.startswith(BOM) else ""
    raw = tuple(_LINE.findall(text.removeprefix(bom)))
    lines = tuple(line.rstrip("\r\n") for line in raw)
    skipped = _front_matter_length(lines)
    markdown = [""] * skipped + list(lines[skipped:])
    # A block that is never closed shows itself by swallowing this last heading.
    tokens = _PARSER.parse("\n".join([*markdown, "", "# probe", ""]))
    blocks = [token for token in tokens if token.level == 0 and token.map]
    end = min(len(lines), _span(blocks[-1]).start, *_unclosed_comments(blocks))
    fences = [_span(token) for token in tokens if token.type == "fence"]
    fenced = frozenset(line for fence in fences if fence.stop <= len(lines) for line in fence)
    return Outline(
        bom=bom,
        raw=raw,
        lines=lines,
        headings=tuple(_headings(tokens, lines)),
        items=tuple(_span(token) for token in tokens if _is_outer_bullet(token)),
        fenced=fenced,
        managed=tuple(_whole_blocks(pair, blocks) for pair in _delimited(markdown, fenced)),
        end=end,
    )


def _span(token: Token) -> range:
    return range(*token.map) if token.map else range(0)


def _is_outer_bullet(token: Token) -> bool:
    return token.type == "list_item_open" and token.level == 1 and token.markup in "-*+"


def _front_matter_length(lines: tuple[str, ...]) -> int:
    ends = _FRONT_MATTER_ENDS.get(lines[0].rstrip(), ()) if lines else ()
    closing = (number for number, line in enumerate(lines) if number and line.rstrip() in ends)
    return next(closing, -1) + 1


def _unclosed_comments(blocks: list[Token]) -> list[int]:
    html = (block for block in blocks if block.type == "html_block")
    return [
        _span(one).start for one in html if one.content.rfind("<!--") > one.content.rfind("-->")
    ]


def _headings(tokens: list[Token], lines: tuple[str, ...]) -> list[Heading]:
    headings = []
    for number, token in enumerate(tokens):
        span = _span(token)
        if token.type != "heading_open" or token.level or span.stop > len(lines):
            continue
        # A formatter may have put a blank line between a mark and its heading.
        above = max(0, span.start - 1)
        if above and not lines[above].strip():
            above -= 1
        ours = lines[above].rstrip() == HEADING_MARK
        marked = ours or (token.tag == "h3" and SIGN_MARK.match(lines[above]))
        top = above if marked else span.start
        headings.append(
            Heading(int(token.tag[1]), tokens[number + 1].content, top, span.stop, ours)
        )
    return headings


def _delimited(lines: list[str], fenced: frozenset[int]) -> list[range]:
    """Stretches such as `<!-- x:start -->` to `<!-- x:end -->`, or `<x>` to `</x>`."""
    pairs = []
    openers: dict[str, int] = {}
    for number, line in enumerate(lines):
        found = _DELIMITER.match(line)
        if not found or number in fenced or _is_our_mark(line):
            continue
        label = (found["comment"] or found["tag"] or found["shout"] or "").strip().lower()
        words = re.findall(r"[^\W_]+", label)
        names = [word for word in words if word not in {*_OPENING_WORDS, "end", "of"}]
        name = names[0] if names else ""
        if _OPENING_WORDS.isdisjoint(words) and (label.startswith("/") or "end" in words):
            # Blocks of one tool may nest, so its opener stays good for a later end.
            start = openers.get(name, openers.get("") if "end" in words else None)
            if start is not None:
                pairs.append(range(start, number + 1))
        elif words and (name not in openers or _is_closed(openers[name], pairs)):
            openers[name] = number
    return pairs


def _is_closed(opener: int, pairs: list[range]) -> bool:
    return any(pair.start == opener for pair in reversed(pairs))


def _is_our_mark(line: str) -> bool:
    return line.rstrip() in (HEADING_MARK, END_MARK, FILE_MARK) or bool(SIGN_MARK.match(line))


def _whole_blocks(stretch: range, blocks: list[Token]) -> range:
    """Widens a stretch upwards, so that a line put before it splits no list or paragraph."""
    around = (span for span in map(_span, blocks) if stretch.start in span)
    return range(next(around, stretch).start, stretch.stop)
