"""The benchmark's inputs: moved or multiplied copies of transcripts, and a store of lessons."""

import json
import re
import subprocess
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from signkeeper.core.agents.sessions import starting_folder
from signkeeper.core.config.schema import Config
from signkeeper.core.context import open_context
from signkeeper.core.domain.confidence import FIRST
from signkeeper.core.domain.finding import Finding, Kind, Sighting
from signkeeper.core.store import lessons, transcripts

# Where the value of `uuid`, `sessionId`, `tool_use_id` and the like begins.
_ID = re.compile(rb'[iI][dD]": ?"')
_DAY = re.compile(rb'("timestamp": ?")(\d{4}-\d\d-\d\d)')
_EXTENSIONS = ("py", "ts", "go", "sql", "rs", "md", "toml", "css")


def repository(root: Path) -> Path:
    subprocess.run(["git", "init", "--quiet", root], check=True)
    (root / "CLAUDE.md").write_text("# Project\n")
    for words in ("config user.name Dev", "config user.email dev@example.org", "add ."):
        git(root, *words.split())
    git(root, "commit", "-qm", "Start")
    return root


def git(root: Path, *words: str) -> None:
    subprocess.run(["git", "-C", root, *words], check=True)


def multiply(files: list[Path], folder: Path, times: int) -> None:
    """Each copy has ids of its own, so that none is taken for a fork of another."""
    folder.mkdir()
    for number, file in enumerate(files):
        marked = _ID.sub(b"\\g<0>\0", file.read_bytes())
        for copy in range(times):
            data = marked.replace(b"\0", b"%d" % copy)
            (folder / f"{copy}-{number}-{file.name}").write_bytes(data)


def last_day(file: Path) -> bytes:
    return max((day for _, day in _DAY.findall(file.read_bytes())), default=b"")


def relocate(files: list[Path], folder: Path, root: Path) -> None:
    """Copy the sessions as if they had run in `root`, the last of them yesterday."""
    folder.mkdir(parents=True)
    starts = sorted({starting_folder(file) for file in files} - {"", "/"}, key=len)
    start = re.compile(rf"(?:{'|'.join(map(re.escape, starts))})(?![\w.-])".encode())
    last = max(map(last_day, files))
    shift = datetime.now(UTC).date() - timedelta(days=1) - date.fromisoformat(last.decode())

    def shifted(stamp: re.Match[bytes]) -> bytes:
        return stamp[1] + str(date.fromisoformat(stamp[2].decode()) + shift).encode()

    for number, file in enumerate(files):
        data = start.sub(bytes(root), file.read_bytes())
        (folder / f"{number}-{file.name}").write_bytes(_DAY.sub(shifted, data))


def session(folder: Path, root: Path, name: str, mistakes: range) -> None:
    """A Claude Code transcript in which each numbered tool refuses a flag, and then works."""
    now = datetime.now(UTC) - timedelta(hours=1)
    turns: list[tuple[str, object]] = [("user", "Check everything")]
    for number in mistakes:
        error = f"Exit code 2\nerror: unknown flag: --mode{number}"
        for flag, output in ((f" --mode{number}", error), ("", "ok")):
            call, command = f"{name}-{len(turns)}", {"command": f"tool{number} check{flag}"}
            use = {"type": "tool_use", "id": call, "name": "Bash", "input": command}
            result = {"type": "tool_result", "tool_use_id": call, "content": output}
            turns += [("assistant", [use]), ("user", [result | {"is_error": bool(flag)}])]
    records = (
        {
            "type": role,
            "uuid": f"{name}.{number}",
            "parentUuid": f"{name}.{number - 1}" if number else None,
            "sessionId": name,
            "cwd": str(root),
            "timestamp": (now + timedelta(seconds=number)).isoformat(),
            "message": {"role": role, "content": content},
        }
        for number, (role, content) in enumerate(turns)
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def history(folder: Path, root: Path, lessons: int) -> None:
    """Sessions of twenty mistakes each, in which every mistake is made three times."""
    for first in range(0, lessons, 20):
        for repeat in range(3):
            session(folder, root, f"s{first}-{repeat}", range(first, first + 20))


async def fill_store(state: Path, root: Path, count: int) -> None:
    async with open_context(Config(), folder=state) as ctx, ctx.store.transaction() as db:
        project, now = await transcripts.project_at(db, root), ctx.now()
        for number in range(count):
            finding = _finding(number, now - timedelta(days=number % 90))
            await lessons.save(
                db, project, finding, known=None, source="bench", start=FIRST, now=now
            )


def _finding(number: int, at: datetime) -> Finding:
    error = f"error: unknown flag: --mode{number}"
    sessions = range(1 + number % 4)
    return Finding(
        key=f"flag:{number}",
        kind=list(Kind)[number % len(Kind)],
        rule=f"Run `tool{number} check` without `--mode{number}`.",
        title=f"No --mode{number} in tool{number}",
        problem=f"It fails with: {error}",
        evidence=tuple(Sighting(f"s{n}", f"call{number}-{n}", at, error) for n in sessions),
        file_patterns=(f"*.{_EXTENSIONS[number % len(_EXTENSIONS)]}", f"src/part{number % 100}/**"),
        actions=("UPDATE", "RUN") if number % 5 else ("CREATE",),
    )
