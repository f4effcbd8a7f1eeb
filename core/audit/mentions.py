"""The paths and the commands that a passage names."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from ..text.command import INTERPRETER, word_set
from ..text.negation import CODE, is_negated, masked
from ..text.shell import parse
from .passages import Document, Passage

SHELLS = ("", "bash", "sh", "shell", "zsh", "console", "fish", "shell-session")
_PLAIN = ("", "text", "txt", "plaintext", "plain", "tree")

_PATH = re.compile(r"(?:\.{1,2}/)*[\w.@(\[][\w.@+()\[\]&/-]*")
_PLACE_IN_FILE = re.compile(r"(?::\d[\d:,-]*|#[\w-]+|::?[A-Za-z_][\w.:]*(?:\(\))?)$")
_LINK = re.compile(r"\]\(<?([^\s()<>]+)>?(?: \"[^\"]*\")?\)")
_IMPORT = re.compile(r"(?<![^\s(*_])@([\w./-]*\w)")
_ADDRESS = re.compile(r"\b\w+://\S+")
_BARE = re.compile(r"(?<![^\s(*|\"])[\w.][\w./-]*[\w/](?![^\s)*|\".,;:!?])(?!\.\w)")
_BRANCH = re.compile(r"([\s│|]*(?:[├└][─-]+|[|+`]--+) *)(\S+)")
_LISTED = re.compile(r"( *)([\w.@\[(][\w.@+()\[\]/-]*)(?: *$| {2,}| +(?:#|//|[-–—←→]+ ))")
_WRONG_WAY = re.compile(r"(?i)❌|✗|🚫|\b(?:wrong|bad|incorrect|never|don't|do not|avoid|not)\b")
_FAILS = re.compile(
    r"(?i):? (?:\w+ )?(?:fail(?:s|ed)|hangs|crashes|errors|is broken|does(?: not|n't))\b"
)
# Their operands are made, removed or searched for, and so need not exist.
_NEEDS_NO_FILE = word_set("mkdir touch rm cp mv ln tee echo printf git gh curl wget find docker")
_RUNS_A_PATH = {"", *word_set("cd run bash sh source node bun tsx test build pytest vitest -f")}
_TEMPLATE = re.compile(r"""<[\w-]+>|["' ]\.\.\.|\b(?:FILE|PATH|NAME)\b(?!=)""")
_OUTPUT_FLAG = re.compile(r"-o|--?[\w-]*(?:out|dest|profile|report|save|log)[\w-]*")

_DEEPEST_STEP = 8  # columns from a folder to its entries

# A "command" runs the path, or goes there. An "argument" is only given to some program.
Source = Literal["code", "command", "argument", "link", "import", "prose", "tree"]


class Mention(NamedTuple):
    written: str  # as it stands in the line
    path: str  # in a tree of folders, with the folders above it
    source: Source
    folder: str = ""  # where an earlier `cd` went


class Command(NamedTuple):
    text: str
    is_recommended: bool  # as against shown as the wrong way
    folder: str = ""


def commands_in(passage: Passage) -> Iterator[Command]:
    """Each piece of code that could be a command."""
    if passage.form != "code":
        for code in CODE.finditer(passage.text):
            is_wrong = is_negated(passage.text, *code.span()) or _is_under_a_ban(passage)
            is_wrong = is_wrong or bool(_FAILS.match(passage.text, code.end()))
            yield Command(code[0].strip("`").strip(), not is_wrong)
    elif passage.language in SHELLS and not _BRANCH.match(passage.text):
        text, _, comment = passage.text.strip().removeprefix("$ ").partition(" #")
        warns = _WRONG_WAY.search(f"{passage.lead} {comment} {''.join(passage.headings[-1:])}")
        yield Command(text.rstrip(" \\"), not warns, _folder_in_fence(passage))


def _is_under_a_ban(passage: Passage) -> bool:
    """As under "Never run these:"."""
    lead = passage.lead if passage.lead.rstrip("*_").endswith(":") else ""
    above = f"{masked(lead)} {''.join(passage.headings[-1:])}"
    return bool(_WRONG_WAY.search(above) or re.match(r"\W*(?:❌|✗|🚫|Wrong|Bad)", passage.text))


def _folder_in_fence(passage: Passage) -> str:
    above = passage.document.outline.lines[passage.fence : passage.lines.start]
    moves = (re.match(r"\s*(?:\$ )?cd +(\S+)", line) for line in reversed(above))
    return next((move[1] for move in moves if move), "")


def mentions_in(document: Document) -> Iterator[tuple[Passage, Mention]]:
    above: list[tuple[int, str]] = []  # the open folders of a tree, each with its indent
    fence = -1
    for passage in document.passages:
        if passage.fence != fence:
            above, fence = [], passage.fence
        found = [*(_in_tree(passage, above) or _in_text(passage)), *_in_comment(passage)]
        yield from ((passage, mention) for mention in dict.fromkeys(found))


def _in_tree(passage: Passage, above: list[tuple[int, str]]) -> list[Mention]:
    if passage.form != "code" or passage.language not in (*_PLAIN, *SHELLS):
        return []
    entry = _BRANCH.match(passage.text)
    if not entry and passage.language in _PLAIN:
        entry = _LISTED.match(passage.text)
    if not entry:
        return []
    indent, name = len(entry[1]), entry[2].rstrip(",")
    if above and indent > above[-1][0] + _DEEPEST_STEP:
        return []  # It goes on with the description above it.
    above[:] = [(depth, folder) for depth, folder in above if depth < indent]
    path = posixpath.join(*(folder for _, folder in above), name)
    above.append((indent, name))
    return [Mention(name, path, "tree")] if _PATH.fullmatch(path) else []


def _in_comment(passage: Passage) -> Iterator[Mention]:
    if passage.form == "code" and passage.language in (*_PLAIN, *SHELLS):
        yield from _in_prose(passage.text.partition(" # ")[2])


def _in_text(passage: Passage) -> Iterator[Mention]:
    for command in commands_in(passage):
        name = _PLACE_IN_FILE.sub("", command.text)
        if passage.form != "code" and _PATH.fullmatch(name):
            yield Mention(name, name, "code")
        elif " " in command.text or command.text.startswith("./"):
            yield from _in_command(command)
    if passage.form == "code":
        return
    prose = masked(passage.text)
    for link in _LINK.finditer(prose):
        name = link[1].partition("#")[0]
        if _PATH.fullmatch(unquote(name)):
            yield Mention(name, unquote(name), "link")
    prose = _ADDRESS.sub(" ", _LINK.sub("] ", prose))
    for name in _IMPORT.findall(prose):
        if name.startswith("./") or name.lower().endswith((".md", ".mdc", ".txt", ".json")):
            yield Mention(name, name, "import")
    yield from _in_prose(prose)


def _in_prose(prose: str) -> Iterator[Mention]:
    for name in _BARE.findall(prose):
        if re.search(r"\w\.[a-z]{1,5}$|/", name):
            yield Mention(name, name, "prose")


def _in_command(command: Command) -> Iterator[Mention]:
    folder = command.folder
    for segment in parse(command.text):
        words = segment.words
        is_a_template = _TEMPLATE.search(command.text)
        if segment.program in _NEEDS_NO_FILE:
            continue
        for before, word in zip(("", *words), words, strict=False):
            name = _PLACE_IN_FILE.sub("", word.removesuffix("/..."))
            is_path = before == "cd" or re.search(r"/|\w\.[a-z]{1,5}$", name)
            if is_path and _PATH.fullmatch(name) and not _OUTPUT_FLAG.fullmatch(before):
                is_run = before in _RUNS_A_PATH or INTERPRETER.match(before)
                yield Mention(
                    name, name, "command" if is_run and not is_a_template else "argument", folder
                )
        if words[0] == "cd" and len(words) > 1:
            folder = words[1]
