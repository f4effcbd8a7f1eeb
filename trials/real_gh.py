#!/usr/bin/env python3
"""Delivery by pull request with the real `gh`, against a stand-in for GitHub on loopback.

    .venv/bin/python trials/real_gh.py PATH/TO/gh

The stand-in answers only the queries that `gh pr list`, `create`, `edit` and `close` make, over a
real bare repository that refuses main. It needs no account and no network.
"""

import json
import re
import subprocess
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

from scratch import scratch_environment

HOST = "github.localhost"  # gh talks plain HTTP to this one name.
BRANCH = "signkeeper/signs"
Json = dict[str, Any]
REPOSITORY = {
    "id": "R1",
    "name": "app",
    "owner": {"login": "team"},
    "viewerPermission": "WRITE",
    "defaultBranchRef": {"name": "main"},
}


class StandIn(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests: list[Json] = []
        self.is_down = False

    def answer(self, query: str, variables: Json) -> Json:
        name = re.sub(r"(?s).*?(?:query|mutation) (\w+).*", r"\1", query, count=1)
        given = variables.get("input", {})
        if name in ("PullRequestList", "PullRequestForBranch"):
            states = variables.get("state") or variables.get("states")
            found = [each for each in self.requests if not states or each["state"] in states]
            page = {"totalCount": len(found), "nodes": found[::-1], "pageInfo": {}}
            return {"repository": {"pullRequests": page, "defaultBranchRef": {"name": "main"}}}
        if name == "PullRequestByNumber":
            return {"repository": {"pullRequest": self.requests[variables["pr_number"] - 1]}}
        if name == "PullRequestCreate":
            number = len(self.requests) + 1
            url = f"http://{HOST}/team/app/pull/{number}"
            new = {"id": str(number), "number": number, "url": url, "state": "OPEN"}
            self.requests.append(given | new)
            return {"createPullRequest": {"pullRequest": {"id": str(number), "url": url}}}
        if name in ("PullRequestUpdate", "PullRequestClose"):
            change = {"body": given["body"]} if "body" in given else {"state": "CLOSED"}
            self.requests[int(given["pullRequestId"]) - 1].update(change)
            return {}
        return {"repository": REPOSITORY} if name == "RepositoryInfo" else {}


class Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.is_down:
            self.send_error(502)
            return
        data = self.server.answer(asked["query"], asked.get("variables") or {})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *_: object) -> None:
        pass


class Machine:
    def __init__(self, folder: Path, gh: Path, github: StandIn) -> None:
        self.github, self.remote, self.app = github, folder / "remote.git", folder / "app"
        proxy = f"http://127.0.0.1:{github.server_port}"  # So nothing can leave the machine.
        self.env = scratch_environment(folder) | {
            "GH_HOST": HOST,
            "GH_TOKEN": "trial",
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            "DO_NOT_TRACK": "1",
            # In place of ssh, run git's own server on the bare repository.
            "GIT_SSH_COMMAND": f'f() {{ eval "${{2%% *}} {self.remote}"; }}; f',
            "GIT_SSH_VARIANT": "simple",
            "PYTHONPATH": str(Path(__file__).resolve().parents[1] / ".typecheck"),
        }
        Path(self.env["PATH"], "gh").symlink_to(gh)
        Path(self.env["SIGNKEEPER_HOME"], "config.toml").write_text('[signs]\ndeliver = "pr"\n')
        self.app.mkdir()
        (self.app / "CLAUDE.md").write_text("# App\n")
        for words in (
            "init -qb main",
            "add .",
            "commit -qm Start",
            f"clone --bare . {self.remote}",
        ):
            self.run("git", *words.split())
        self.run("git", "remote", "add", "origin", f"git@{HOST}:team/app.git")
        (self.remote / "hooks/update").write_text('#!/bin/sh\n[ "$1" != refs/heads/main ]\n')
        (self.remote / "hooks/update").chmod(0o755)

    def run(self, *words: object) -> str:
        command = list(map(str, words))
        done = subprocess.run(command, cwd=self.app, env=self.env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"FAILED: {' '.join(command)}\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    def signkeeper(self, *words: object) -> str:
        return self.run(sys.executable, "-m", "signkeeper.bot.cli", *words)

    def add(self, rule: str) -> str:
        texts = ("--title", rule, "--problem", "It said: OUTPUT.", "--solution", rule)
        return self.signkeeper("add", *texts, "--apply")

    def card(self, number: int) -> str:
        self.signkeeper("apply")
        return self.signkeeper("show", number)

    def end(self, state: str, head: str = BRANCH, *, squash: bool = True) -> None:
        """Close the latest pull request, or merge `head` into main."""
        git = ("git", "-C", self.remote)
        self.github.requests[-1].update(state=state, headRefOid=self.run(*git, "rev-parse", head))
        if state == "MERGED":
            parents = ("-p", "main") if squash else ("-p", "main", "-p", head)
            merge = self.run(*git, "commit-tree", f"{head}^{{tree}}", *parents, "-m", "Signs")
            self.run(*git, "update-ref", "refs/heads/main", merge)


def check(what: str, wanted: str, found: str) -> None:
    if wanted not in found:
        sys.exit(f"FAILED: {what}. Expected {wanted!r} in:\n{found}")
    print(f"ok  {what}")


def play(machine: Machine, github: StandIn) -> None:
    requests, link = github.requests, f"In review: http://{HOST}/team/app/pull"
    check("a request is opened", f"{link}/1", machine.add("Use tabs."))
    check("a second sign joins it", f"{link}/1", machine.add("Keep the logs quiet."))
    check("its description follows", "Keep the logs quiet.", requests[0]["body"])
    check("with no output in it", "False", str("OUTPUT" in requests[0]["body"]))
    print(f"\n{requests[0]['title']}\n\n{requests[0]['body']}\n")
    machine.end("MERGED")
    check("a squash is noticed", "Merged into main", machine.card(1))
    github.is_down = True
    check("an outage is said", "gh failed", machine.add("Test first."))
    github.is_down = False
    check("and retried", f"{link}/2", machine.card(3))
    machine.end("CLOSED")
    check("a closed request is noticed", "its pull request was closed", machine.card(3))
    machine.run("git", "remote", "add", "upstream", f"git@{HOST}:other/app.git")
    check("a second remote does no harm", f"{link}/3", machine.add("Pin each version."))
    machine.signkeeper("undo", 4)
    check("an empty request is closed", "CLOSED", requests[2]["state"])
    machine.add("Name things plainly.")
    machine.add("Write short functions.")
    machine.end("MERGED", f"{BRANCH}^", squash=False)
    machine.run("git", "-C", machine.remote, "branch", "-D", BRANCH)
    check("a merge commit is noticed", "Merged into main", machine.card(5))
    check("a sign that missed it is delivered again", f"{link}/5", machine.card(6))
    config = Path(machine.env["SIGNKEEPER_HOME"], "config.toml")
    config.write_text(f'[project."{machine.app}"]\ndeliver = "pr"\n')
    machine.app = machine.app.rename(machine.app.with_name("shop"))
    check("a renamed folder keeps its setting", f"{link}/5", machine.add("Log each error."))
    del machine.env["GH_TOKEN"], machine.env["GH_HOST"]
    check("logged out, there is a link", f"/compare/main...{BRANCH}", machine.add("Be brief."))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder, StandIn() as github:
        Thread(target=github.serve_forever, daemon=True).start()
        machine = Machine(Path(folder), Path(sys.argv[1]).resolve(), github)
        print(machine.run("gh", "--version").splitlines()[0])
        play(machine, github)
        github.shutdown()


if __name__ == "__main__":
    main()
