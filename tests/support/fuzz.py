"""Seeded fuzzing. A target makes its input from a `Random`, and raises if the code mishandles it.

`size` is how long a repeated piece may grow. The tests keep it small; `trials/fuzz.py` does not.
"""

import asyncio
import json
import logging
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from signkeeper.core.config.schema import Config
from signkeeper.core.context import Context
from signkeeper.core.domain.session import Action
from signkeeper.core.instructions.editor import add, has_sign, remove
from signkeeper.core.instructions.signs import read_signs
from signkeeper.core.instructions.unmark import without_marks
from signkeeper.core.learn.scan import scan
from signkeeper.core.store.database import open_memory_store
from signkeeper.core.text.shell import parse
from tests.support import agents, transcripts
from tests.support.sessions import START, call, edited, ran, said
from tests.support.signs import bullet, learning, sign

ODD = ["\0", "\t", "\r", "\n", " ", "é", "终", "😀", "\u2028", "\u202e", "\ufeff", "\x1b[31m"]
ODD += ["\U000e0001", "\U000f0001", "\U0010fffd", "a", "1", "\\"]
SHELL = [
    r"|",
    r"|&",
    r"&&",
    r"||",
    r";",
    r"&",
    r"(",
    r")",
    r"{",
    r"}",
    r",",
    r"..",
    r"[",
    r"]",
    r"[[",
    r"]]",
    r"$(",
    r"$((",
    r"))",
    r"${",
    r"$",
    r"`",
    r"'",
    r'"',
    r"$'",
    r"<",
    r">",
    r">>",
    r"2>&1",
    r"<(",
    r"<<EOF",
    r"<<'E'",
    r"<<<",
    r"EOF",
    r"=",
    r"a=b",
    r"#",
    r"!",
    r"*",
    r"~",
    r"/",
    r"-",
    r"--flag",
    r"-c",
    r"if",
    r"then",
    r"fi",
    r"for",
    r"in",
    r"do",
    r"done",
    r"case",
    r"esac",
    r"cd",
    r"sudo",
    r"env",
    r"npx",
    r"git",
]
SHELL += ["bash -c ", "foo {", "a ", "a|", "npm test ", "\nEOF\n", "cat <<", *ODD]
WORDS = [
    "always",
    "never",
    "use",
    "don't",
    "from now on",
    "instead of",
    ", not",
    "remember",
    "password",
    "token",
    "is",
]
WORDS += ["Error:", "command not found", "No such file or directory", "unknown flag", "Traceback"]
WORDS += ["a.py:1:1: error", "at f (a.js:1:1)", "Did you mean", "https://", "Exit code 1"]
WORDS = [f"{word} " for word in WORDS] + [*"`'\"/.:=@<>()[]{}-_,?", "```", "<a>", "</a>", *ODD]
MARKDOWN = ["# ", "## Signs", "### ", "- ", "1. ", "> ", "    ", "```", "~~~", "---", "===", "|"]
MARKDOWN += ["<!--", "-->", "<!-- x:start -->", "<!-- x:end -->", "<div>", "<pre>", "**Origin**: "]
MARKDOWN += [*"*_`[]()<>!&@", "[a]: b", "__", "\n", "\n", "\n\n", "\r\n", *ODD]
VALUES = [None, True, -1, 10**30, 1e308, "", "\udcb2", "9999-12-31T23:59:59-23:00", [], [[]], {}]
WRITERS = [
    write
    for module in (transcripts, agents)
    for name, write in vars(module).items()
    if name.startswith("write_") and write.__module__ == module.__name__ and name != "write_lines"
]


def text(chance, pieces, size):
    """Pieces at random. Often a few are repeated, which is what shows quadratic costs."""

    def some(most):
        return "".join(chance.choices(pieces, k=chance.randint(0, most)))

    unit = some(3) if chance.random() < 0.4 else ""
    return some(8) + unit * (chance.randint(0, size) // max(1, len(unit))) + some(8)


def shell(chance, size):
    for segment in parse(text(chance, SHELL, size)):
        assert len(segment.words) == len(segment.raw) > 0


def markdown(chance, size):
    original = "".join(text(chance, MARKDOWN, size) for _ in range(2))
    words = {name: "Use " + text(chance, MARKDOWN, 200) for name in ("title", "solution")}
    added = chance.choice([sign, bullet, learning])(**words)
    changed = add(original, added)
    assert has_sign(changed, added.id)
    assert remove(changed, added.id) == original
    # A person may then edit the file anywhere, our marks included.
    cut = chance.randrange(len(changed))
    edited_by_hand = changed[:cut] + text(chance, MARKDOWN, 20) + changed[cut + 9 :]
    read_signs(without_marks(edited_by_hand))
    remove(add(edited_by_hand, added), added.id)


def readers(chance, size):
    """Three sessions of any agent, one of them damaged, go through a whole scan."""
    command, output = text(chance, SHELL, size), text(chance, WORDS, size)
    steps = [
        said(text(chance, WORDS, size)),
        ran(command, chance.choice(WORDS) + output, code=chance.choice([1, 2, 127])),
        ran(chance.choice([f"npx {command}", command[1:], text(chance, SHELL, 20)]), output),
        edited(text(chance, WORDS, 20), output, command),
        call(Action.OTHER, "lookup", failed=True, output=output, arguments={command[:9]: command}),
    ]
    write, name = chance.choice(WRITERS), f"{chance.getrandbits(32):08x}"
    files = [write(f"{n}{name}", "/app", steps, at=START + timedelta(days=n)) for n in range(3)]
    (_damage_file if files[0].is_file() else _damage_database)(chance, files[0], size)

    def note(record):
        bugs.append(record.exc_info[1] if record.exc_info else AssertionError(record.getMessage()))

    bugs, handler = [], logging.Handler(logging.ERROR)
    handler.emit = note
    logging.getLogger("signkeeper").addHandler(handler)
    try:
        scanned = asyncio.run(_scan(files))
    finally:
        logging.getLogger("signkeeper").removeHandler(handler)
    if bugs:
        raise bugs[0]
    assert scanned.read >= 2, scanned.skipped


async def _scan(files):
    async with open_memory_store() as store:
        ctx = Context(store, Config(), lambda: START, Path("/app"), reads_checkouts=False)
        return await scan(ctx, files, project=Path("/app"))


def _damage_file(chance, path, size):
    data = path.read_bytes()
    if chance.random() < 0.3:
        start = chance.randrange(len(data))
        noise = chance.choice([b"", chance.randbytes(9), b"[" * size, b'{"a":' * size, data])
        path.write_bytes(data[:start] + noise + data[start + chance.randrange(200) :])
        return
    rows = [data] if path.suffix == ".json" else data.splitlines()
    rows = [_damaged(chance, row, size) if chance.random() < 0.5 else row for row in rows]
    path.write_bytes(b"\n".join(rows) + b"\n")


def _damage_database(chance, path, size):
    with closing(sqlite3.connect(path.parent)) as db, db:
        tables = db.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%session_id%data)'")
        for (table,) in tables.fetchall():
            query = f"SELECT rowid, data FROM {table} WHERE session_id = ?"
            for row, data in db.execute(query, [path.name]).fetchall():
                new = _damaged(chance, data, size).decode()
                new = chance.choice([new, new, new, data, data[:9], None, 7, b"\xff"])
                db.execute(f"UPDATE {table} SET data = ? WHERE rowid = ?", [new, row])


def _damaged(chance, document, size):
    """The JSON, with another value in one place."""

    def places(value):
        for key in range(len(value)) if isinstance(value, list) else value:
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    record = json.loads(document)
    holder, key = chance.choice(list(places(record)))
    holder[key] = chance.choice([*VALUES, text(chance, WORDS, size), text(chance, SHELL, size)])
    return json.dumps(record).encode()


TARGETS = {target.__name__: target for target in (shell, markdown, readers)}
