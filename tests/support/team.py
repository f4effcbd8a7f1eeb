"""A team at work: a bare remote that refuses pushes to main, clones of it, and a fake `gh`."""

import json
import os
import shutil
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from signkeeper.bot.views.card import verdict_text
from signkeeper.core.config.schema import Config
from signkeeper.core.context import open_context
from signkeeper.core.review import verdicts
from signkeeper.core.review.apply import apply
from signkeeper.core.review.deliver import follow_deliveries
from signkeeper.core.review.submit import Entry, submit
from signkeeper.core.store import proposals
from tests.support.git import git
from tests.support.running import Clock

BRANCH = "signkeeper/signs"
PROTECT = """[ "$1" != refs/heads/main ] || { echo "main is protected"; exit 1; }"""
GH = """
import json, sys
words, file = sys.argv[2:], sys.argv[0] + ".json"
requests = json.load(open(file))
option = lambda name: words[words.index(name) + 1]
if words[0] == "list":
    print(json.dumps(requests))
elif words[0] == "create":
    number = len(requests) + 1
    url = f"https://forge.example/team/app/pull/{number}"
    new = dict(number=number, url=url, state="OPEN", title=option("--title"), body=option("--body"))
    requests.append(new)
    print(url)
elif words[0] == "edit":
    requests[int(words[1]) - 1]["body"] = option("--body")
else:
    requests[int(words[1]) - 1]["state"] = "CLOSED"
json.dump(requests, open(file, "w"))
"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


class Developer:
    """A clone, with a signkeeper of its own."""

    def __init__(self, ctx, root):
        self.ctx, self.root = ctx, root

    async def submit(self, rule, **more):
        entry = Entry(title=rule.rstrip("."), problem="SECRET OUTPUT", solution=rule, **more)
        return (await submit(self.ctx, self.root, entry))[0].id

    async def approve(self, rule, **more):
        number = rule if isinstance(rule, int) else await self.submit(rule, **more)
        await verdicts.approve(self.ctx, number, by="me")
        await apply(self.ctx)
        return await self.card(number)

    async def undo(self, number):
        await verdicts.undo(self.ctx, number, by="me")
        await apply(self.ctx)
        return await self.card(number)

    async def follow(self):
        await follow_deliveries(self.ctx, at_once=True, here=self.root)

    async def proposal(self, number):
        return await proposals.get(self.ctx.store.read, number)

    async def card(self, number):
        proposal = await self.proposal(number)
        return f"{verdict_text(proposal)} {proposal.warning}".strip()

    def state(self):
        """Everything of the clone that delivery must leave alone."""
        refs = git(self.root, "for-each-ref").splitlines()
        index = (self.root / ".git/index").read_bytes()
        asked = (git(self.root, *words.split()) for words in ("diff HEAD", "worktree list"))
        return [ref for ref in refs if "signkeeper/" not in ref], index, *asked


class Team(AsyncExitStack):
    def __init__(self, repo, folder):
        super().__init__()
        self.folder, self.remote, self.reviewer = folder, folder / "remote.git", repo
        self._requests = folder / "bin/gh.json"
        git(repo, "clone", "--bare", "--template=", ".", self.remote)
        git(repo, "remote", "add", "origin", self.remote)
        script(self.remote / "hooks/update", PROTECT)

    def install_gh(self, monkeypatch):
        program = script(self.folder / "bin/gh", "")
        program.write_text(f"#!{Path(sys.executable).resolve()} -IS\n{GH}")
        self._requests.write_text("[]")
        monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    async def developer(self, name="ann", **signs):
        root = self.folder / name
        if not root.exists():
            identity = ("-c", f"user.name={name}", "-c", f"user.email={name}@example.org")
            git(self.folder, "clone", "--template=", *identity, self.remote, root)
        config = Config.model_validate({"signs": {"deliver": "pr"} | signs})
        opened = open_context(config, clock=Clock(), folder=self.folder / f"{name}-state")
        return Developer(await self.enter_async_context(opened), root)

    @property
    def requests(self):
        return json.loads(self._requests.read_text())

    def text(self, branch=BRANCH):
        return git(self.remote, "show", f"{branch}:CLAUDE.md")

    def edit(self, branch, change, name="CLAUDE.md"):
        """A reviewer's commit on a branch of the remote."""
        self._check_out(branch)
        file = self.reviewer / name
        file.write_text(change(file.read_text() if file.exists() else ""))
        git(self.reviewer, "add", name)
        git(self.reviewer, "commit", "-m", "docs: review")
        return self._publish(branch)

    def merge(self, how="squash", *, delete=False):
        """Merge as a forge would. It fails on a conflict."""
        self.prepare_merge(how)
        self.land_merge(delete=delete)

    def prepare_merge(self, how="squash"):
        """Returns the commit that the reviewer saw."""
        self._check_out(BRANCH if how == "rebase" else "main")
        if how == "rebase":
            git(self.reviewer, "rebase", "--force-rebase", "origin/main")
        else:
            flag = "--squash" if how == "squash" else "--no-ff"
            git(self.reviewer, "merge", flag, "--no-commit", f"origin/{BRANCH}")
            git(self.reviewer, "commit", "-m", "docs: signs")
        return git(self.remote, "rev-parse", BRANCH)

    def land_merge(self, *, delete=False, head=BRANCH):
        self._publish("main")
        self.end("MERGED", delete=delete, head=head)

    def end(self, state, *, delete=False, head=BRANCH):
        if self._requests.exists():
            *earlier, last = self.requests
            last |= {"state": state, "headRefOid": git(self.remote, "rev-parse", head)}
            self._requests.write_text(json.dumps([*earlier, last]))
        if delete:
            git(self.remote, "branch", "-D", BRANCH)

    def go_offline(self):
        shutil.move(self.remote, self.folder / "away")

    def come_back(self):
        shutil.move(self.folder / "away", self.remote)

    def _check_out(self, branch):
        git(self.reviewer, "fetch", "origin")
        git(self.reviewer, "checkout", "--detach", f"origin/{branch}")

    def _publish(self, branch):
        """Past the protection, as a forge's own merge goes."""
        git(self.remote, "fetch", self.reviewer, f"HEAD:refs/heads/{branch}")
        return git(self.reviewer, "rev-parse", "HEAD")
