#!/usr/bin/env python3
"""Each real client through the whole loop, and the instruction files that it really loads.

    .venv/bin/python trials/agents.py pi=SCRATCH/node_modules/.bin/pi codex=… [--path NODE_22/bin]

Name a scratch install of each client: claude, codex, gemini, opencode, opencode2, copilot, pi,
qwen, droid or cline. The drivers in `--tools` run it against a scripted model, with no account
and no network. They need Linux and root. Pi and Qwen Code need Node 22.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from scratch import scratch_environment

CHECKOUT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(CHECKOUT))

from signkeeper.core.agents.loading import WorkingFolder  # noqa: E402
from signkeeper.core.agents.registry import all_agents  # noqa: E402
from tests.support.git import git  # noqa: E402
from tests.support.running import write_config  # noqa: E402
from tests.support.telegram import FakeTelegram  # noqa: E402

SIGNKEEPER = (sys.executable, "-m", "signkeeper.bot.cli")
WRONG, RIGHT = "./ledger audit --colour", "./ledger audit --color"
# It lingers because Qwen Code can lose the output of a command that exits at once.
LEDGER = """#!/bin/sh
[ "$2" = --color ] || { echo "error: unknown flag: $2" >&2; sleep 1; exit 2; }
echo "The books balance."
"""
SCRIPTED_RULE = "From now on, always write the report in French."
TIMEOUT_SECONDS = 90

IMPORTS = """
@docs/line.md

Read @docs/stop.md. Then **@docs/bold.md** and (@docs/bracket.md) too.

Not `cat @docs/code.md now` though.

- Run `cat @docs/item.md now` first.

```
@docs/fenced.md
```

@docs/hop1.md
"""
IMPORTED = {
    **{
        f"docs/{name}.md": ""
        for name in ["line", "stop", "bold", "bracket", "code", "item", "fenced", "hop7"]
    },
    **{f"docs/hop{hop}.md": f"@hop{hop + 1}.md" for hop in range(1, 7)},
}
IN_A_SUBFOLDER = "a start in a subfolder"
# Each file gets a marker, and then this text. None is an empty file.
LAYOUTS: dict[str, dict[str, str | None]] = {
    "every agent's files": {
        **dict.fromkeys(["AGENTS.md", "CLAUDE.md", "GEMINI.md"], IMPORTS),
        **dict.fromkeys(["QWEN.md", "CLAUDE.local.md", "api/AGENTS.md"], ""),
        **dict.fromkeys([".claude/CLAUDE.md", ".claude/AGENTS.md", ".claude/rules/a/b.md"], ""),
        **dict.fromkeys([".github/copilot-instructions.md", ".clinerules/a.md"], ""),
        ".claude/rules/some.md": '---\npaths: ["api/**"]\n---\n',
        **IMPORTED,
    },
    IN_A_SUBFOLDER: {
        f"{folder}{name}": ""
        for folder in ("", "api/")
        for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md")
    },
    "CLAUDE.md alone": {"CLAUDE.md": ""},
    "an empty AGENTS.md": {"AGENTS.md": None, "CLAUDE.md": ""},
    "an empty override": {"AGENTS.md": "", ".claude/AGENTS.md": "", "AGENTS.override.md": None},
}


class TrialFailed(Exception):
    pass


class Machine:
    """A scratch home with one client. It becomes this process's environment."""

    def __init__(self, folder: Path, client: str, program: Path, given: argparse.Namespace) -> None:
        self.folder, self.client, self.program, self.given = folder, client, program, given
        self.out = folder / "client"
        environment = scratch_environment(folder)
        # Where the drivers put each client's files.
        homes = {"HOME": "home", "CLAUDE_CONFIG_DIR": "config", "CODEX_HOME": "codex"}
        homes["GEMINI_CLI_HOME"] = "gemini"
        self.out.mkdir()
        Path(environment["HOME"]).rename(self.out / "home")
        environment |= {name: str(self.out / home) for name, home in homes.items()}
        environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
        os.environ.clear()
        os.environ.update(environment)

    def project(self, name: str, files: dict[str, str]) -> Path:
        root = self.folder / name
        for path, text in {**files, "ledger": LEDGER}.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        (root / "ledger").chmod(0o755)
        for words in ("init -qb main", "add .", "commit -qm Start"):
            git(root, *words.split())
        return root

    def session(self, project: Path, prompt: str, commands: Sequence[str] = ()) -> str:
        """Run the client once. Return all that it sent to the model."""
        script = self.folder / "turns.json"
        script.write_text(json.dumps([self._turn(command) for command in commands]))
        done = subprocess.run(
            [sys.executable, *map(str, self._driver(project, prompt, script))],
            env={"PATH": "/usr/bin:/bin"},
            capture_output=True,
            text=True,
        )
        sent = (self.out / "requests.jsonl").read_text()
        if done.returncode or not sent:
            raise TrialFailed(f"the client did not run: {done.stdout[-900:]}{done.stderr[-900:]}")
        return sent

    def _turn(self, command: str) -> object:
        if self.client == "codex":  # As its default model does it: in a script, from a variable.
            script = f"const cmd = {json.dumps(command)}; await tools.exec_command({{cmd}});"
            return {"type": "custom_tool_call", "name": "exec", "input": script}
        if self.client == "gemini":
            return [{"functionCall": {"name": "run_shell_command", "args": {"command": command}}}]
        return {"bash": command}

    def _driver(self, project: Path, prompt: str, script: Path) -> list[object]:
        tools, client = self.given.tools, self.client
        if client in ("codex", "gemini"):
            words = ["exec", "-s", "danger-full-access"] if client == "codex" else ["-y", "-p"]
            driver = [tools / "codex_gemini.py", client, self.program, project, self.out, script]
            return [*driver, "--", *words, prompt]
        shared = ["--project", project, "--out", self.out, "--script", script, "--prompt", prompt]
        if client == "claude":
            return [tools / "real_client.py", "--claude", self.program, *shared]
        shared += ["--env", f"PATH={self.given.path}:/usr/bin:/bin"] if self.given.path else []
        return [tools / "other_clients.py", "--client", client, "--program", self.program, *shared]


def json_in(project: Path, command: str) -> Any:
    words = [*SIGNKEEPER, command, "--json"]
    done = subprocess.run(words, cwd=project, capture_output=True, text=True)
    return json.loads(done.stdout)


def check(claim: str, holds: Callable[[], object], seconds: float = 0) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            raise TrialFailed(claim)
        time.sleep(1)
    print(f"  ok: {claim}", flush=True)


def play_loop(machine: Machine) -> None:
    project = machine.project("shop", {})
    json_of = partial(json_in, project)
    for _ in range(3):
        machine.session(project, SCRIPTED_RULE, [WRONG, RIGHT])
    telegram = FakeTelegram()
    write_config(telegram=telegram.config(), schedule={"scan_seconds": 3}).chmod(0o600)
    log = (machine.folder / "daemon.log").open("w+")
    daemon = subprocess.Popen([*SIGNKEEPER, "run"], stderr=log)
    try:
        check("three sessions made a card", lambda: telegram.cards, TIMEOUT_SECONDS)
        check("the scripted prompt made none", lambda: json_of("status")["pending"] == 1)
        telegram.tap(telegram.cards[0], "Approve")
        check("Approve wrote the sign", lambda: json_of("list")["signs"], TIMEOUT_SECONDS)
        check("it was committed", lambda: _commits(project) == 2, TIMEOUT_SECONDS)
        [sign] = json_of("list")["signs"]
        sent = machine.session(project, "Audit the books.", [RIGHT])
        rule, file = sign["solution"], git(project, "show", "--name-only", "--format=")
        check(f"the next request has it, from {file}: {rule}", lambda: _holds(sent, rule))
        record = {"failed_before": 3, "tried_before": 3, "recurred": 0, "held": 1}
        check(
            "that session counts as held",
            lambda: json_of("list")["signs"][0]["record"].items() >= record.items(),
            TIMEOUT_SECONDS,
        )
        agent = machine.client.removesuffix("2")
        levels = {each["level"] for each in json_of("doctor")["checks"] if each["topic"] == agent}
        check("doctor finds the agent, and knows its format", lambda: levels == {"ok"})
    except TrialFailed as failure:
        raise TrialFailed(f"{failure}\n{Path(log.name).read_text()[-2000:]}") from None
    finally:
        daemon.terminate()
        daemon.wait()
        telegram.close()
        log.close()


def _commits(project: Path) -> int:
    return int(git(project, "rev-list", "--count", "HEAD"))


def _holds(requests: str, text: str) -> bool:
    return any(json.dumps(text)[1:-1] in json.dumps(json.loads(r)) for r in requests.splitlines())


def compare_files(machine: Machine) -> None:
    [agent] = [agent for agent in all_agents() if agent.id == machine.client.removesuffix("2")]
    wrong = []
    personal = {other.global_file(): f"personal-{other.id}-marker" for other in all_agents()}
    for path, marker in personal.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{marker}\n")
    for number, (layout, files) in enumerate(LAYOUTS.items()):
        markers = {name: f"marker{number}x{place}x" for place, name in enumerate(files)}
        texts = {name: _marked(text, markers[name]) for name, text in files.items()}
        root = machine.project(f"layout{number}", texts)
        start = root / "api" if layout == IN_A_SUBFOLDER else root
        sent = machine.session(start, "Say hello.")
        real = {name for name in files if markers[name] in sent}
        real |= {str(path) for path, marker in personal.items() if marker in sent}
        loaded = agent.loaded_files(WorkingFolder(root, start))
        expected = {name for name in files if root / name in loaded and texts[name]}
        expected |= set(map(str, agent.global_files()))
        if real != expected:
            missed, unloaded = sorted(real - expected), sorted(expected - real)
            wrong.append(f"with {layout}, it also loads {missed}, and does not load {unloaded}")
    if wrong:
        raise TrialFailed("; ".join(wrong))
    print(f"  ok: it loads the files that we expect, in {len(LAYOUTS)} layouts", flush=True)


def _marked(text: str | None, marker: str) -> str:
    return "" if text is None else f"{text}\n\n{marker}\n".lstrip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clients", nargs="+", metavar="CLIENT=PROGRAM")
    parser.add_argument("--tools", type=Path, default=CHECKOUT.parent / "shared/tools")
    parser.add_argument("--path", type=Path, help="a folder to put first on the clients' PATH")
    parser.add_argument("--only", choices=("loop", "files"))
    given = parser.parse_args()
    programs = dict(pair.partition("=")[::2] for pair in given.clients)
    for path in (given.tools / "other_clients.py", *map(Path, programs.values())):
        if not path.is_file():
            parser.error(f"there is no {path}")
    parts, failed = {"loop": play_loop, "files": compare_files}, []
    for client, program in programs.items():
        print(client, flush=True)
        for part in [parts[given.only]] if given.only else parts.values():
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                try:
                    part(Machine(Path(folder).resolve(), client, Path(program).absolute(), given))
                except TrialFailed as failure:
                    print(f"  FAILED: {failure}", flush=True)
                    failed.append(client)
    sys.exit(f"Failed: {', '.join(dict.fromkeys(failed))}" if failed else 0)


if __name__ == "__main__":
    main()
