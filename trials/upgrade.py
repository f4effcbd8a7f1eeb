#!/usr/bin/env python3
"""Make a state with the released signkeeper, then carry on with the code in this checkout.

    .venv/bin/python trials/upgrade.py [--release-venv FOLDER]

The release is installed from git history into a temporary venv, which needs a package index.
Both versions are used only as a user would use them: through commands, the API, a fake Telegram
on loopback, files and git. No check depends on how signkeeper words a rule or a card.
"""

import argparse
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx
import tomlkit
from scratch import scratch_environment

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(CHECKOUT))

from tests.support.telegram import FakeTelegram, Sent  # noqa: E402

RELEASE = "50c539e"
TIMEOUT_SECONDS = 60
API_TOKEN = "a-token-for-this-trial-only"
COUNTS = ("pending", "approved", "applied", "rejected", "retired", "projects", "sessions")

# The projects, and their CLAUDE.md before signkeeper. The config gives `blog` the bullet layout.
ORIGINALS = {"shop": b"# Shop\n\nKeep changes small.\n", "blog": b"# Blog\r\n\r\nNo final newline."}
# Made-up programs that the agent calls wrongly, named for what happens to each one's lesson.
APPROVED, REJECTED, EDITED, OPEN, WEAK = "quillon", "marlspike", "tessark", "obrecht", "vandrel"
STATED_RULE = "From now on, always store prices as integer cents."
EDITED_SOLUTION = "Ask Operations before you change how tessark is called."
OLD_SOLUTION, NEW_SOLUTION = "Run `make seed` first.", "Load the fixtures with `make fixtures`."
LEARNING = {"type": "success", "hypothesis": "Cache", "lesson": "Parse once.", "iterationId": "5"}

LIST_UPDATER_NAMES = """
import inspect
from signkeeper.core import updater
for name in updater.__all__:
    print(name)
    if name != "UserError":
        for parameter in inspect.signature(getattr(updater, name)).parameters.values():
            print(name, parameter.name, parameter.kind.name)
"""


class TrialFailed(Exception):
    pass


def check(claim: str, found: object, expected: object = True) -> None:
    if found != expected:
        raise TrialFailed(f"{claim}\n  found:    {found!r}\n  expected: {expected!r}")
    print(f"ok: {claim}", flush=True)


def wait_for(what: str, condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TrialFailed(f"timed out waiting for {what}")
        time.sleep(0.1)
    return value


@dataclass(frozen=True)
class Version:
    python: Path
    environment: dict[str, str]


# .typecheck holds this checkout's packages under their installed names.
CURRENT = Version(Path(sys.executable), {"PYTHONPATH": str(CHECKOUT / ".typecheck")})


def install_release(folder: Path) -> Path:
    print(f"Installing {RELEASE}…", flush=True)
    archive, venv = folder / "release.tar.gz", folder / "venv"
    for command in (
        ["git", "-C", CHECKOUT, "archive", "--prefix=release/", "--output", archive, RELEASE],
        [sys.executable, "-m", "venv", venv],
        # -I, or a signkeeper on PYTHONPATH could pass for an installed one.
        [venv / "bin/python", "-Im", "pip", "install", "--quiet", archive],
    ):
        if subprocess.run(command).returncode:
            raise TrialFailed(f"could not install {RELEASE}. It needs git history and an index.")
    return venv


class Machine:
    """A user's machine: two projects, a config and a chat. Set `version` to upgrade it."""

    def __init__(self, folder: Path, version: Version) -> None:
        self.folder, self.version = folder, version
        self.environment = scratch_environment(folder)
        self.telegram = FakeTelegram()
        self.transcripts = Path(self.environment["CLAUDE_CONFIG_DIR"], "projects", "shop")
        self.transcripts.mkdir(parents=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        for project, text in ORIGINALS.items():
            (folder / project).mkdir()
            (folder / project / "CLAUDE.md").write_bytes(text)
            for words in ("init -qb main", "add .", "commit -qm Start"):
                self.run("git", *words.split(), project=project)
        self.configure()

    def close(self) -> None:
        self.telegram.close()

    def configure(self, **more: object) -> None:
        """Set every key that the release has, apart from those of [model]."""
        # Quiet hours that begin and end together cover no time.
        pace = {"cards_per_day": 20, "quiet_hours": "03:00-03:00", "weekly_digest": False}
        config = {
            "telegram": self.telegram.config(**pace),
            "schedule": {"scan_seconds": 0.5},
            "projects": {"include": [str(self.folder)], "exclude": ["client-*"]},
            "signs": {
                "layout": "section",
                "commit": True,
                "branch": "main",
                "commit_message": "signs: {action} {title} in {file} (#{number})",
                "max_tokens": 4000,
                "max_lines": 200,
                "sections": {"database": "## Database"},
            },
            "project": {"blog": {"layout": "bullet"}},
            "rules": [
                {"name": "quota", "error": "quota exceeded", "fix": "Empty the test bucket."}
                | {"files": "*.py", "category": "storage"}
            ],
            "api": {"port": self.port, "token": API_TOKEN},
        }
        file = Path(self.environment["SIGNKEEPER_HOME"], "config.toml")
        file.write_text(tomlkit.dumps(config | more))
        file.chmod(0o600)

    def run(self, *words: object, project: str = "shop", stdin: str = "") -> str:
        command = list(map(str, words))
        done = subprocess.run(
            command,
            cwd=self.folder / project,
            env=self.environment | self.version.environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
        )
        if done.returncode:
            raise TrialFailed(f"{' '.join(command)}\n{done.stdout}{done.stderr}")
        return done.stdout

    def signkeeper(self, *words: object, **options: str) -> str:
        return self.run(self.version.python, "-m", "signkeeper.bot.cli", *words, **options)

    def json(self, *words: object, **options: str) -> Any:
        return json.loads(self.signkeeper(*words, "--json", **options))

    def add_sign(self, title: str, solution: str, project: str = "shop") -> Any:
        fields = ("--title", title, "--problem", "It goes wrong.", "--solution", solution)
        return self.json("add", *fields, "--apply", project=project)

    @contextmanager
    def daemon(self) -> Iterator[None]:
        """Run the daemon, from the end of its first scan."""
        last_scan, log = self.json("status")["last_scan"], self.folder / "daemon.log"
        command = [self.version.python, "-m", "signkeeper.bot.cli", "run"]
        environment = self.environment | self.version.environment
        self.telegram.menu = []
        with (
            log.open("w") as output,
            subprocess.Popen(command, cwd=self.folder, env=environment, stderr=output) as process,
        ):
            try:
                wait_for("the daemon to connect", lambda: self.telegram.menu)
                wait_for("a scan", lambda: self.json("status")["last_scan"] != last_scan)
                yield
                wait_for("the daemon to confirm its updates", lambda: not self.telegram.updates)
            except TrialFailed as error:
                raise TrialFailed(f"{error}\nThe daemon's log:\n{log.read_text()}") from None
            finally:
                process.terminate()
        if "Traceback" in log.read_text():
            raise TrialFailed(f"the daemon logged a traceback:\n{log.read_text()}")

    def get(self, path: str) -> Any:
        headers = {"Authorization": f"Bearer {API_TOKEN}"}
        url = f"http://127.0.0.1:{self.port}{path}"
        return httpx.get(url, headers=headers, trust_env=False).raise_for_status().json()

    def write_session(self, *steps: dict[str, Any], minutes_ago: int = 0) -> Path:
        """Save the steps as Claude Code would have."""
        session, start = str(uuid4()), datetime.now(UTC) - timedelta(minutes=minutes_ago)
        envelope = {"sessionId": session, "cwd": str(self.folder / "shop"), "gitBranch": "main"}
        file = self.transcripts / f"{session}.jsonl"
        with file.open("w") as output:
            for index, step in enumerate(steps):
                at = (start + timedelta(milliseconds=index)).isoformat()
                record = envelope | step | {"uuid": str(uuid4()), "timestamp": at}
                print(json.dumps(record), file=output)
        return file

    def write_build_log(self) -> Path:
        task = {"executionId": "build-1", "taskId": "T1", "cwd": str(self.folder / "shop")}
        task |= {"filePath": "db/001.sql", "action": "CREATE"}
        events = [
            task | {"type": "task.failed", "error": 'unknown datatype for placed: "DATETIME"'},
            task | {"type": "task.retried", "success": True},
        ]
        file = self.folder / "build.jsonl"
        file.write_text("".join(json.dumps(event) + "\n" for event in events))
        return file

    def instructions(self, project: str = "shop") -> bytes:
        return (self.folder / project / "CLAUDE.md").read_bytes()

    def commits(self, project: str = "shop") -> list[str]:
        return self.run("git", "log", "--format=%s", project=project).splitlines()

    def pending(self) -> dict[int, Any]:
        return {proposal["number"]: proposal for proposal in self.json("review")["proposals"]}

    def signs(self) -> dict[int, Any]:
        return {sign["number"]: sign for sign in self.json("list", "--all")["signs"]}

    def occurrences(self, word: str) -> dict[str, int]:
        """For each lesson that mentions the word: its id, and how often it was seen."""
        entries = self.json("knowledge")["entries"]
        return {entry["id"]: entry["occurrences"] for entry in entries if word in str(entry)}

    def pending_about(self, word: str) -> list[int]:
        return [number for number, proposal in self.pending().items() if word in str(proposal)]

    def open_cards(self, number: int) -> list[Sent]:
        """A card's own number is the first that it gives."""
        cards = self.telegram.cards
        return [card for card in cards if re.findall(r"#(\d+)", card.text)[:1] == [str(number)]]

    def snapshot(self) -> dict[str, object]:
        """What an upgrade must not change."""
        status = self.json("status")
        fields = ("project", "file", "title", "problem", "solution")
        # A later version may add keys.
        record = ("failed_before", "tried_before", "recurred", "held")
        return {
            "counts": {name: status[name] for name in COUNTS},
            "problems": status["problems"],
            "pending proposals": sorted(self.pending()),
            "signs and track records": {
                number: [sign[name] for name in fields] + [sign["record"][name] for name in record]
                for number, sign in self.signs().items()
            },
            "instruction files": [self.instructions(project) for project in ORIGINALS],
            "commits": [self.commits(project) for project in ORIGINALS],
        }


def typed(text: str) -> dict[str, Any]:
    return {"type": "user", "message": {"role": "user", "content": text}}


def shell_call(command: str, error: str = "") -> list[dict[str, Any]]:
    call = f"toolu_{uuid4().hex}"
    use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": call, "is_error": bool(error)}
    result["content"] = f"Exit code 2\n{error}" if error else "ok"
    return [
        {"type": "assistant", "message": {"role": "assistant", "content": [use]}},
        {"type": "user", "message": {"role": "user", "content": [result]}},
    ]


def mistake(program: str) -> list[dict[str, Any]]:
    """The agent passes a flag that does not exist, then succeeds without it."""
    flag = f"--{program}-mode"
    failure = shell_call(f"{program} check {flag}", f"error: unknown flag: {flag}")
    return [typed("Check the build."), *failure, *shell_call(f"{program} check")]


@dataclass(frozen=True)
class ReleasedState:
    """What the user has in hand at the upgrade. The numbers are those of proposals."""

    cards: dict[str, Sent]  # by program
    numbers: dict[str, int]  # by program
    replaced: int
    replacement: int
    analyzed_at: str
    occurrences: dict[str, dict[str, int]]
    snapshot: dict[str, object]


def use_the_release(machine: Machine) -> ReleasedState:
    telegram, programs = machine.telegram, (APPROVED, REJECTED, EDITED, OPEN)
    for program in (*programs * 3, WEAK, WEAK):
        machine.write_session(*mistake(program), minutes_ago=60)
    machine.write_session(typed(STATED_RULE), *shell_call("ls"), minutes_ago=60)

    with machine.daemon():
        numbers = {program: machine.pending_about(program)[0] for program in (*programs, WEAK)}
        wait_for("the cards", lambda: all(machine.open_cards(numbers[name]) for name in programs))
        cards = {program: machine.open_cards(numbers[program])[0] for program in programs}
        telegram.tap(cards[APPROVED], "Approve")
        telegram.type(f"/reject {numbers[REJECTED]} we no longer use it")
        telegram.type(f"/edit {numbers[EDITED]} {EDITED_SOLUTION}")
        wait_for("the commit", lambda: "committed" in cards[APPROVED].text)
        wait_for("the edit", lambda: any(EDITED_SOLUTION in card.text for card in telegram.cards))

    replaced = machine.add_sign("Test data", OLD_SOLUTION)["number"]
    machine.signkeeper("approve", replaced, "--solution", NEW_SOLUTION)
    [replacement] = [n for n, sign in machine.signs().items() if sign["solution"] == NEW_SOLUTION]
    machine.add_sign("Drafts", "Keep drafts in `_drafts/`.", project="blog")
    machine.signkeeper("learn", "--apply", project="blog", stdin=json.dumps(LEARNING))
    analysis = machine.json("analyze", machine.write_build_log())["analysis"]
    machine.signkeeper("backlog", "export", machine.folder / "backlog.yaml")

    for transcript in machine.transcripts.iterdir():
        transcript.unlink()
    machine.signkeeper("extract")

    status = machine.json("status")
    counts = [status[name] for name in ("applied", "rejected", "retired")]
    check("the release applied four signs, rejected one and replaced one", counts, [4, 1, 1])
    layouts = b"### Test data" in machine.instructions(), b"- Keep" in machine.instructions("blog")
    check("it wrote signs in both layouts", layouts, (True, True))
    occurrences = {word: machine.occurrences(word) for word in (WEAK, "integer cents")}
    seen = [list(lessons.values()) for lessons in occurrences.values()]
    check("it keeps evidence of a failure and a stated rule without transcripts", seen, [[2], [1]])
    return ReleasedState(
        cards=cards,
        numbers=numbers,
        replaced=replaced,
        replacement=replacement,
        analyzed_at=analysis["analyzedAt"],
        occurrences=occurrences,
        snapshot=machine.snapshot(),
    )


def check_nothing_changed(machine: Machine, released: ReleasedState) -> None:
    for name, value in machine.snapshot().items():
        check(f"after the upgrade, the {name} are the same", value, released.snapshot[name])
    machine.signkeeper("extract")
    check("a scan changes none of them", machine.snapshot(), released.snapshot)
    analyzed_at = machine.json("analyze", "build-1")["analysis"]["analyzedAt"]
    check("an execution is not analyzed anew", analyzed_at, released.analyzed_at)
    imported = machine.json("backlog", "import", machine.folder / "backlog.yaml")
    check("the release's backlog export adds nothing", imported["new"], [])
    again = machine.json("learn", "--apply", project="blog", stdin=json.dumps(LEARNING))
    check("a recorded learning is not added twice", again["added"], 0)


def check_new_sessions(machine: Machine, released: ReleasedState) -> None:
    for program in (REJECTED, REJECTED, REJECTED, EDITED, APPROVED, WEAK):
        machine.write_session(*mistake(program))
    machine.write_session(typed(STATED_RULE), *shell_call("ls"))
    machine.signkeeper("extract")
    outcome = machine.pending_about(REJECTED), machine.json("status")["rejected"]
    check("the rejected lesson stays rejected when it recurs", outcome, ([], 1))
    solutions = [machine.pending()[number]["solution"] for number in machine.pending_about(EDITED)]
    check("the edited proposal keeps the user's wording", solutions, [EDITED_SOLUTION])
    recurred = machine.signs()[released.numbers[APPROVED]]["record"]["recurred"]
    check("a repeated mistake counts against its sign", recurred, 1)
    for word, before in released.occurrences.items():
        expected = {lesson: count + 1 for lesson, count in before.items()}
        check(
            f"one more session adds to the evidence on {word}", machine.occurrences(word), expected
        )


def check_old_cards(machine: Machine, released: ReleasedState, undo_button: str | None) -> None:
    telegram, card, number = machine.telegram, released.cards[OPEN], released.numbers[OPEN]
    approve_button, solution = card.button("Approve"), machine.pending()[number]["solution"]
    before, commits = machine.instructions(), len(machine.commits())
    with machine.daemon():
        wait_for("a card for the third session", lambda: machine.open_cards(released.numbers[WEAK]))
        check("the open card is not sent again", machine.open_cards(number), [card])
        check(
            "the rejected lesson gets no card", machine.open_cards(released.numbers[REJECTED]), []
        )

        telegram.tap(card, data=approve_button)
        wait_for("the old card to be settled", lambda: card not in telegram.cards)
        wait_for("the commit", lambda: len(machine.commits()) > commits)
        check("the old card's Approve button makes one commit", len(machine.commits()), commits + 1)
        check(
            "it writes the text that the card showed", solution.encode() in machine.instructions()
        )
        check("it uses the configured commit message", machine.commits()[0].startswith("signs: "))

        machine.signkeeper("undo", number)
        wait_for("the undo", lambda: len(machine.commits()) == commits + 2)
        check("undoing it restores CLAUDE.md to the byte", machine.instructions(), before)

        telegram.tap(released.cards[APPROVED], data=undo_button)
        wait_for("the old Undo button", lambda: len(machine.commits()) == commits + 3)
        check("an old card's Undo button works", APPROVED.encode() not in machine.instructions())


def check_undo(machine: Machine, released: ReleasedState) -> None:
    machine.signkeeper("undo", released.replacement)
    text = machine.instructions().decode()
    outcome = OLD_SOLUTION in text, NEW_SOLUTION in text, released.replaced in machine.signs()
    check("undoing the replacement brings the old sign back", outcome, (True, False, True))
    for number in machine.signs():
        machine.signkeeper("undo", number)
    for project, original in ORIGINALS.items():
        changes = machine.run("git", "status", "--short", project=project)
        claim = f"undoing every sign restores {project}/CLAUDE.md to the byte, and commits it"
        check(claim, (machine.instructions(project), changes), (original, ""))


def commands_and_flags(machine: Machine, *command: str) -> Iterator[str]:
    usage = machine.signkeeper(*command, "--help").partition("\nOptions:\n")[2]
    options, _, commands = usage.partition("\n\n")  # The commands may be in groups.
    yield " ".join(("signkeeper", *command))
    for spellings in re.findall(r"^  (-.*?)(?:  |$)", options, re.MULTILINE):
        for flag in re.findall(r"(?<![\w-])--?[a-z][\w-]*", spellings):
            yield " ".join(("signkeeper", *command, flag))
    for name in re.findall(r"^  (\w\S*)", commands, re.MULTILINE):
        yield from commands_and_flags(machine, *command, name)


def key_paths(path: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from key_paths(f"{path}.{key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from key_paths(f"{path}[]", item)


def json_keys(machine: Machine) -> Iterator[str]:
    """Run every command that has --json, in an order that gives each something to print."""
    for program in (APPROVED, OPEN) * 3:
        machine.write_session(*mistake(program), minutes_ago=60)
    backlog = machine.folder / "shop/.claude/learnings/backlog.yaml"
    backlog.parent.mkdir(parents=True)
    entry = {"id": "seed", "title": "Seed", "problem": "No rows.", "solution": OLD_SOLUTION}
    backlog.write_text(json.dumps({"version": 1, "learnings": [entry]}))
    sign = ("--title", "Fixtures", "--problem", "No data.", "--solution", NEW_SOLUTION)

    def keys(command: str, *arguments: object, stdin: str = "") -> Iterator[str]:
        return key_paths(command, machine.json(*command.split(), *arguments, stdin=stdin))

    yield from keys("preview", machine.transcripts)
    for command in ("backlog validate", "backlog import", "extract", "review", "knowledge"):
        yield from keys(command)
    yield from keys("sprint", machine.transcripts)
    yield from keys("analyze", machine.write_build_log())
    yield from keys("add --dry-run", *sign)
    yield from keys("add", *sign)
    yield from keys("learn --dry-run", stdin=json.dumps(LEARNING))
    yield from keys("learn --apply", stdin=json.dumps(LEARNING))
    machine.signkeeper("review", "--no-apply", stdin="a\n" * 3 + "q\n")
    for command in ("apply --dry-run", "apply", "list", "learnings", "status", "doctor"):
        yield from keys(command)
    # An unknown key is an error, so `status` succeeds only if it knows these. It calls no model.
    model = {"name": "any", "key": "any-key", "tokens_per_day": 1000, "timeout_seconds": 5}
    for back_end in ({"url": machine.telegram.url}, {"command": "none"}):
        machine.configure(model=model | back_end)
        yield from keys("status")
    machine.configure()


def routes(openapi: dict[str, Any]) -> Iterator[str]:
    """Each route, with its parameters and the fields of its bodies. Schemas may be renamed."""

    def fields(path: str, node: Any) -> Iterator[str]:
        if isinstance(node, list):
            for item in node:
                yield from fields(path, item)
        elif isinstance(node, dict) and "$ref" in node:
            yield from fields(path, openapi["components"]["schemas"][node["$ref"].split("/")[-1]])
        elif isinstance(node, dict) and "properties" in node:
            for name, schema in node["properties"].items():
                yield f"{path}.{name}"
                yield from fields(f"{path}.{name}", schema)
        elif isinstance(node, dict):
            yield from fields(path, list(node.values()))

    for path, methods in openapi["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            yield f"{route} {operation['operationId']}"
            yield from (f"{route} ?{given['name']}" for given in operation.get("parameters", []))
            yield from fields(f"{route} request", operation.get("requestBody"))
            for status, response in operation["responses"].items():
                yield from fields(f"{route} {status}", response)


def public_names(folder: Path, version: Version) -> dict[str, set[str]]:
    with closing(Machine(folder, version)) as machine:
        updater = machine.run(version.python, "-c", LIST_UPDATER_NAMES)
        names = {
            "commands and flags": set(commands_and_flags(machine)),
            "JSON keys": set(json_keys(machine)),
            "updater names and parameters": set(updater.splitlines()),
        }
        with machine.daemon():
            names["API routes and fields"] = set(routes(machine.get("/openapi.json")))
            names["commands in the chat's menu"] = set(machine.telegram.menu)
    return names


def run_trial(folder: Path, release: Version) -> None:
    with closing(Machine(folder / "upgraded", release)) as machine:
        released = use_the_release(machine)
        # The current code may edit this card, but a phone that is offline still shows the button.
        undo_button = released.cards[APPROVED].button("Undo")
        machine.version = CURRENT
        check_nothing_changed(machine, released)
        check_new_sessions(machine, released)
        check_old_cards(machine, released, undo_button)
        check_undo(machine, released)
    before, after = public_names(folder / "old", release), public_names(folder / "new", CURRENT)
    print("ok: every config key of the release is accepted")
    for kind, names in before.items():
        if not names:
            raise TrialFailed(f"found no {kind} in the release")
        check(f"all {len(names)} {kind} are still there", sorted(names - after[kind]), [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "--release-venv", type=Path, metavar="FOLDER", help=f"a venv that has {RELEASE} installed"
    )
    venv = parser.parse_args().release_venv
    if venv and not (venv / "bin/signkeeper").is_file():
        parser.error(f"{venv} has no bin/signkeeper. Name a venv with {RELEASE} installed.")
    with tempfile.TemporaryDirectory(prefix="upgrade-") as name:
        folder = Path(name).resolve()
        try:
            venv = venv.absolute() if venv else install_release(folder)
            run_trial(folder, Version(venv / "bin/python", {}))
        except TrialFailed as error:
            sys.exit(f"FAILED: {error}")
    print(f"Everything that {RELEASE} stored or offered still works.")


if __name__ == "__main__":
    main()
