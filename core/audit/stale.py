"""Stale lines: a path, a script, a target or an import that they name is gone.

Only what is sure is reported. That is a name which git remembers, or one that was never committed
but is plainly meant to be in the project: not a placeholder, an example or something generated.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..text.command import word_set
from ..text.negation import masked
from ..text.shell import parse
from .finding import Fix, Flaw, LineFinding, may_hold_another_rule, removal
from .mentions import Mention, commands_in, mentions_in
from .passages import Document, Passage
from .tasks import Tasks, task_in
from .tree import Tree

# The line knows that the thing is gone, or may be.
_KNOWS = re.compile(
    r"(?i)\b(?:there(?: is| are|'s) no|no (?:longer|more|such)|former(?:ly)?|previously|used to be"
    r"|(?:was|were|been|is|are|got) (?:removed|deleted|renamed|moved|replaced|dropped|retired|gone)"
    r"|(?:we|i)(?:'ve| have)? (?:removed|deleted|renamed|moved|dropped|retired|got rid)"
    r"|(?:renamed|moved|migrated) from|replace[sd]|(?:re-?create|reintroduce)|deprecated|the old"
    r"|(?:not|n't) (?:yet )?(?:exist|have|create|add)"
    r"|if (?:\S+ ){0,4}(?:exists?(?! in)|present|missing)"
    r"|optional(?:ly)?|gitignored|untracked|not (?:committed|checked in))\b"
)
# These excuse only a name that git has never seen.
_EXAMPLE = re.compile(r"(?i)\be\.g\b|\b(?:examples?|for instance|such as|like|say|sample)\b|例")
_MADE_LATER = re.compile(
    r"(?i)\b(?:creat\w+|add(?:ing)?(?= (?:an? |the )?`)|new|generat\w+|outputs?|produc\w+|emit\w*"
    r"|writ(?:es?|ten|ing)|sav(?:e[sd]?|ing)|stor(?:e[sd]|ing)|cop(?:y|ie[sd])|put|place|cached?"
    r"|download\w*|built|install(?:s|ed)|planned|future|will|would|todo|runtime|temporary|branch\w*"
    r"|endpoints?|routes?|urls?)\b"
)
_ELSEWHERE = re.compile(
    r"(?i)\b(?:upstream|downstream|sibling|external|(?:their|your|user'?s'?|target|consumer)"
    r" (?:own )?(?:repo|project|app)\w*|(?!the |this |our )\S+(?<!the)(?<!this)(?<!our)"
    r" repo(?:sitory)?(?! root))\b|https?://(?:github|gitlab)\.com|git clone"
)
_PLACEHOLDER = re.compile(
    r"(?i)(?:^|[/_.-])(?:foo|bar|baz|qux|xxx+|xyz|abc|my|your|some|new|example|sample|name|specific"
    r"|path/to|yyyy\w*|n{2,}|x|file\d?|feature|module|component|filename)(?:$|[/_.-])"
    r"|(?-i:\b(?:[Mm]y|Your|Some|Example|New)[A-Z]|[a-z]Name\b|(?:^|/)[A-Z_]+/)|\.\.\.|\["
)
_BUILD_OUTPUT = re.compile(
    r"(?:^|/)(?:dist|build|out|target|bin|obj|node_modules|coverage|tmp|temp|logs?|var|cache|vendor"
    r"|venv|gen|_*generated_*)(?:/|$)|[._](?:gen|generated|local)\.|\.(?:log|db|env|lock)$"
)
_SOURCE_ENDINGS = word_set(".md .sh .py .js .ts .tsx .go .rs .rb .java")
_USUAL = word_set("docs scripts src")  # folders that every project keeps in git
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?。])\s+")


class _Gone(NamedTuple):
    written: str
    why: str
    new: str = ""  # to write in its place
    paths: tuple[str, ...] = ()  # if git ignores one of them, it is not stale after all
    is_task: bool = False
    commit: str | None = None  # that removed it, if git remembers it


def stale_lines(documents: Sequence[Document], tree: Tree) -> Iterator[LineFinding]:
    tasks = Tasks(tree)
    found: list[tuple[Passage, _Gone]] = []
    named: dict[Passage, set[str]] = {}
    for document in documents:
        if document.scope == "global":  # It speaks of every project, or of none.
            continue
        for passage, mention in mentions_in(document):
            if gone := _gone_path(passage, mention, tree):
                found.append((passage, gone))
            elif "/" in mention.path or tree.now.ending_in(mention.path):
                named.setdefault(passage, set()).add(mention.written)
        found += ((p, gone) for p in document.passages for gone in _gone_tasks(p, tasks))
    ignored = tree.ignored({path for _, gone in found for path in gone.paths})
    found = [(passage, gone) for passage, gone in found if ignored.isdisjoint(gone.paths)]

    def place(pair: tuple[Passage, _Gone]) -> tuple[str, int]:
        return pair[0].document.name, pair[0].line_with(pair[1].written)

    for (_, line), pairs in groupby(sorted(found, key=place), key=place):
        passages, gones = zip(*pairs, strict=True)
        gone_names = list({gone.written: gone for gone in gones}.values())
        yield _finding(passages[0], line, gone_names, names_more=passages[0] in named)


def _gone_path(passage: Passage, mention: Mention, tree: Tree) -> _Gone | None:
    name = posixpath.normpath(mention.path)
    places = _places(passage, mention, tree)
    if (
        not places
        or any(map(tree.has, places))
        or _KNOWS.search(_sentence(passage, mention.written))
    ):
        return None
    if re.search(rf"(?i)\b(?:no|not) `?{re.escape(mention.written)}", passage.text):
        return None
    if any(map(tree.cannot_see, places)):
        return None
    is_exact = mention.source in ("link", "import")
    # A line often leaves out the folders above, which its heading or its reader supplies.
    elsewhere = [] if is_exact else tree.now.ending_in(name) or tree.now.stems.ending_in(name)
    if was := _as_it_was(passage, mention, places, elsewhere, tree):
        return _removed(mention, was, tree)
    twin = "" if elsewhere else _other_spelling(mention, places, tree)
    if twin and posixpath.basename(twin) not in passage.document.text:
        why = f"There is no `{mention.path}`, only `{twin}`."
        return _Gone(mention.written, why, twin, (*places,))
    if elsewhere or not (is_exact or _is_plainly_ours(passage, mention, places, tree)):
        return None
    if _PLACEHOLDER.search(name) or _BUILD_OUTPUT.search(name):
        return None
    if is_exact and not posixpath.splitext(name)[1] and "/" not in name:
        return None  # as in `[text](url)`
    namesakes = tree.now.ending_in(posixpath.basename(name)) if is_exact else []
    if len(namesakes) == 1 and not re.search(r"[\s`()]", namesakes[0]):
        new = posixpath.relpath(tree.root / namesakes[0], passage.document.path.parent)
        why = f"`{mention.path}` leads nowhere. The only file of that name is `{namesakes[0]}`."
        return _Gone(mention.written, why, new, (*places,))
    what = "It imports" if mention.source == "import" else "It names"
    return _Gone(mention.written, f"{what} `{mention.path}`, which does not exist.", "", (*places,))


def _places(passage: Passage, mention: Mention, tree: Tree) -> list[str]:
    """Where the path could be, relative to the project. Empty if it could be outside."""
    document = passage.document
    beside = posixpath.dirname(document.path.relative_to(tree.root).as_posix())
    starts = [beside] if mention.source == "import" else [beside, document.folder, ""]
    if mention.folder:
        starts = [*(posixpath.join(start, mention.folder) for start in starts), *starts]
        if not any(tree.has(posixpath.normpath(start)) for start in starts[: len(starts) // 2]):
            return []
    paths = [posixpath.join(start, mention.path) for start in starts]
    top, _, rest = mention.path.partition("/")
    if mention.source == "tree" and top == tree.root.name:  # A tree may start with the project.
        paths.append(rest or ".")
    paths = list(dict.fromkeys(map(posixpath.normpath, paths)))
    inside = [path for path in paths if not path.startswith(("..", "/"))]
    return inside if inside[:1] == paths[:1] else []


def _as_it_was(
    passage: Passage, mention: Mention, places: list[str], elsewhere: list[str], tree: Tree
) -> str:
    """The path that git remembers for it, or ""."""
    name, written = posixpath.normpath(mention.path), mention.written
    if "/" not in mention.path and "." not in name and mention.source in ("code", "prose"):
        # A plain word may be anything, unless it is a file's whole name.
        return name if name in tree.before.files and name[0].isupper() and not elsewhere else ""
    around = " ".join([*passage.headings, passage.lead, passage.text])
    homes = (posixpath.basename(path.removesuffix(f"/{name}")) for path in elsewhere)
    if elsewhere and ("/" not in mention.path or any(home in around for home in homes)):
        return ""
    exact = next((path for path in places if path in tree.before), "")
    if exact or elsewhere or mention.source in ("link", "import"):
        return exact
    sentence = _sentence(passage, written)
    # A common name such as `config.json` may mean some other file, which a program writes.
    is_common = re.fullmatch(r"[a-z]+\.(?:json|ya?ml|toml|txt|md|html|css)", name)
    if _ELSEWHERE.search(sentence) or (is_common and _MADE_LATER.search(sentence)):
        return ""
    folder = passage.document.folder
    ending = (path for path in tree.before.ending_in(name) if path.startswith(folder))
    return next(ending, "")


def _removed(mention: Mention, was: str, tree: Tree) -> _Gone:
    commit, new = tree.commit_that_removed(was), tree.new_name(was)
    when = f" in {commit}" if commit else ""
    if not new:
        return _Gone(mention.written, f"`{was}` was deleted{when}.", "", (was,), commit=commit)
    why = f"`{was}` was renamed to `{new}`{when}."
    return _Gone(mention.written, why, _respelled(mention, was, new), commit=commit)


def _respelled(mention: Mention, was: str, new: str) -> str:
    """The new name, written from the same folder as the old one."""
    written = mention.written
    end = "/" if written.endswith("/") else ""
    start, name = re.findall(r"^((?:\.{1,2}/)*)(.*?)/?$", written)[0]
    base = was.removesuffix(name) if was.endswith(name) else ""
    if new.startswith(base) and not re.search(r"[\s`]", new):
        return f"{start}{new.removeprefix(base)}{end}"
    if mention.source in ("link", "import", "command", "argument"):
        return "" if re.search(r"[\s`]", new) else start + posixpath.relpath(new, base) + end
    return "" if mention.source == "tree" or "`" in new else new + end


def _other_spelling(mention: Mention, places: list[str], tree: Tree) -> str:
    """`a.yaml` for `a.yml`, and the reverse."""
    for old, new in ((".yml", ".yaml"), (".yaml", ".yml")):
        if mention.written.endswith(old) and any(
            p.removesuffix(old) + new in tree.now for p in places
        ):
            return mention.written.removesuffix(old) + new
    return ""


def _is_plainly_ours(passage: Passage, mention: Mention, places: list[str], tree: Tree) -> bool:
    """Whether a path that git has never seen is surely meant to be in the project."""
    first, _, rest = posixpath.normpath(mention.path).partition("/")
    ending = posixpath.splitext(rest)[1]
    if mention.source == "argument" or not rest or (first.startswith(".") and first != ".github"):
        return False  # A hidden folder is some program's, which makes its files as it runs.
    is_a_file = ending in tree.now.endings or ending in _SOURCE_ENDINGS
    if not is_a_file and (ending or not _reads_as_a_folder(mention)):
        return False
    starts = (path.removesuffix(f"/{rest}") for path in places)
    if not (any(start in tree.now.folders for start in starts) or (is_a_file and first in _USUAL)):
        return False
    return not _is_hypothetical(passage, mention.written)


def _reads_as_a_folder(mention: Mention) -> bool:
    """`docs/update` could be a branch, and `api/users` a route."""
    return (
        mention.path.endswith("/") or mention.path.startswith("./") or mention.path.count("/") > 1
    )


def _is_hypothetical(passage: Passage, written: str) -> bool:
    lead = passage.lead if passage.form == "code" or passage.lead.rstrip("*_")[-1:] == ":" else ""
    above = f"{' '.join(passage.headings[-1:])} {_SENTENCE_END.split(masked(lead))[-1]}"
    sentence = _sentence(passage, written)
    whole = f"{' '.join(passage.headings[1:])} {passage.lead} {passage.text}"
    return bool(
        _EXAMPLE.search(f"{above} {sentence}")
        or _MADE_LATER.search(f"{above} {sentence}")
        or _ELSEWHERE.search(masked(whole))
    )


def _sentence(passage: Passage, written: str) -> str:
    """The prose around a name. For a line of code, that is its comment."""
    if passage.form == "code":
        return re.split(r" (?:#|//|←|—|-) |$", passage.text, maxsplit=1)[1]
    prose, at = masked(passage.text), max(0, passage.text.find(written))
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(prose)), len(prose) + 1]
    start, stop = max(end for end in ends if end <= at), min(end for end in ends if end > at)
    return prose[start:stop].replace(written, "")


def _gone_tasks(passage: Passage, tasks: Tasks) -> Iterator[_Gone]:
    for command in commands_in(passage):
        is_prose_in_a_fence = not passage.language and len(command.text.split()) > 4
        if not command.is_recommended or command.folder.startswith(("/", "~", "..", "$")):
            continue
        for segment in parse(command.text):
            if not (task := task_in(segment.words)) or not (gone := tasks.gone(task)):
                continue
            is_doubtful = (
                _is_hypothetical(passage, command.text)
                or _PLACEHOLDER.search(task.name)
                or passage.document.tool_at(passage.lines.start)
                or (passage.form == "code" and is_prose_in_a_fence)
            )
            if _KNOWS.search(_sentence(passage, command.text)) or (
                is_doubtful and not gone.was_there
            ):
                continue
            named, when = (
                f"{task.runner.noun} `{task.name}`",
                f" in {gone.commit}" * bool(gone.commit),
            )
            why = f"No {task.runner.shown_as} has a {named}."
            if gone.was_there:
                fate = f"renamed to `{gone.new_name}`" if gone.new_name else "removed"
                why = f"The {named} was {fate}{when}."
            start = " ".join(segment.raw[: segment.words.index(task.name, 1)])
            new = gone.new_name and f"{start} {gone.new_name}"
            commit = gone.commit if gone.was_there else None
            yield _Gone(f"{start} {task.name}", why, new, is_task=True, commit=commit)


def _finding(passage: Passage, line: int, gone: list[_Gone], *, names_more: bool) -> LineFinding:
    exception = " ".join(
        f"Use `{each.new}`: `{each.written}` is gone."
        if each.new
        else f"Disregard what is said about `{each.written}`: it is gone."
        for each in gone
    )
    others = [c for c in commands_in(passage) if " " in c.text and gone[0].written not in c.text]
    return LineFinding(
        kind=Flaw.STALE,
        passage=passage,
        line=line,
        why=" ".join(dict.fromkeys(each.why for each in gone)),
        fix=_fix(passage, line, gone, names_more=names_more or bool(others)),
        exception=exception,
        removed_in=gone[0].commit,
    )


def _fix(passage: Passage, line: int, gone: list[_Gone], *, names_more: bool) -> Fix | None:
    """The new names. Failing those, the least that can go: an entry of a list, or a sentence."""
    old = text = passage.document.outline.lines[line]
    for each in gone:
        name = (
            rf"(?<![\w./-]){re.escape(each.written)}(?![\w-]|{':' if each.is_task else '/'}\w|\.\w)"
        )
        if each.new:
            changed = re.sub(name, each.new.replace("\\", r"\\"), text)
        else:
            changed = re.sub(rf"`{name}`, (?=`)|(?<=`), `{name}`", "", text, count=1)
        if changed == text:
            return _without_sentence(passage, line, gone, names_more=names_more)
        text = changed
    return Fix(range(line, line + 1), (text,)) if text != old else None


def _without_sentence(
    passage: Passage, line: int, gone: list[_Gone], *, names_more: bool
) -> Fix | None:
    lines = passage.document.outline.lines
    if any(each.new for each in gone):
        return None
    if passage.form == "code":
        is_a_folder = gone[0].written.endswith("/") and _indent(lines, line + 1) > _indent(
            lines, line
        )
        is_continued = any(lines[near].rstrip().endswith("\\") for near in (line - 1, line))
        is_in_comment = gone[0].written not in passage.text.partition(" # ")[0]
        is_needed = is_a_folder or is_continued or is_in_comment or names_more
        return None if is_needed else removal(passage)
    first, *later = _SENTENCE_END.split(passage.text)
    says_more = may_hold_another_rule(passage.text)
    goes_by_sentence = later and (passage.form == "paragraph" or says_more)
    if not goes_by_sentence and all(each.written in first for each in gone):
        return None if names_more or says_more else removal(passage)
    for sentence in (first, *later):
        is_all_about_it = sentence.count("`") <= 2 * len(gone) and not sentence.endswith(":")
        is_all_about_it = is_all_about_it and not may_hold_another_rule(sentence)
        if is_all_about_it and all(each.written in sentence for each in gone):
            for part in (f" {sentence}" if sentence != first else "", f"{sentence} "):
                if part and part in lines[line]:
                    return Fix(range(line, line + 1), (lines[line].replace(part, "", 1),))
    return None


def _indent(lines: Sequence[str], line: int) -> int:
    return len(lines[line]) - len(lines[line].lstrip(" │├└─|")) if line < len(lines) else 0
