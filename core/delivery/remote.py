"""A project's remote: which branch signs are for, which one carries them, and fetching both.

What is fetched goes under `refs/signkeeper/`. Moving `origin/main` behind the user's back would
defeat their own `push --force-with-lease`.
"""

from dataclasses import dataclass
from pathlib import Path
from threading import Event

from ..instructions import git
from ..instructions.commits import error_text
from .errors import DeliveryError

SIGNS_BRANCH = "signkeeper/signs"
NETWORK_SECONDS = 120
NO_PROMPTS = {"GCM_INTERACTIVE": "never"}
_FETCH = (
    "fetch",
    "--quiet",
    "--refmap=",
    "--no-tags",
    "--no-prune",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--no-auto-gc",
)


@dataclass(frozen=True)
class Remote:
    root: Path
    name: str  # Such as "origin". Empty if the repository has no remote.
    base: str  # The branch that signs are to be merged into.
    branch: str  # The one that carries them. Every teammate arrives at the same name.

    @classmethod
    def of(cls, root: Path, base: str) -> "Remote":
        """As last seen, without the network. An empty `base` means the default branch."""
        name = _remote_name(root, base)
        default = _default_branch(root, name)
        is_default = base in ("", default)
        return cls(
            root, name, base or default, SIGNS_BRANCH if is_default else f"{SIGNS_BRANCH}-{base}"
        )

    def base_commit(self) -> str:
        """The base as last fetched, by us or else by the user."""
        if self.name:
            refs = [_fetched(self.name, self.base), f"refs/remotes/{self.name}/{self.base}"]
        else:
            refs = [f"refs/heads/{self.base}"]
        return next(filter(None, (git.resolve(self.root, ref) for ref in refs)), "")

    def shared_commit(self) -> str:
        """The remote's copy of our branch as last fetched or pushed, or "" if it has none."""
        return git.resolve(self.root, _fetched(self.name, self.branch)) if self.name else ""

    def record_pushed(self, commit: str) -> None:
        git.run(self.root, "update-ref", _fetched(self.name, self.branch), commit)

    def list_branches(self, stop: Event) -> set[str]:
        """Ask which of our branches the remote has, and remember its default branch."""
        patterns = ("HEAD", f"refs/heads/{SIGNS_BRANCH}*")
        listing = self._ask(stop, "ls-remote", "--symref", "--", self.name, *patterns)
        found = set()
        for line in listing.splitlines():
            value, _, ref = line.partition("\t")
            if ref == "HEAD" and value.startswith("ref: refs/heads/"):
                default = _fetched(self.name, value.removeprefix("ref: refs/heads/"))
                git.run(self.root, "symbolic-ref", _fetched(self.name, "HEAD"), default)
            found.add(ref.removeprefix("refs/heads/"))
        return found

    def fetch(self, stop: Event, *, with_branch: bool) -> None:
        wanted = [self.base, self.branch] if with_branch else [self.base]
        specs = (f"+refs/heads/{name}:{_fetched(self.name, name)}" for name in wanted)
        self._ask(stop, *_FETCH, "--", self.name, *specs)
        if not with_branch:
            git.run(self.root, "update-ref", "-d", _fetched(self.name, self.branch))

    def addresses(self) -> list[str]:
        """Its address as the user wrote it, and after git's `insteadOf` rules."""
        written = git.run(self.root, "config", f"remote.{self.name}.url").text
        return [written, git.run(self.root, "ls-remote", "--get-url", "--", self.name).text]

    def is_the_only_one(self) -> bool:
        return len(git.run(self.root, "remote").text.split()) == 1

    def _ask(self, stop: Event, *arguments: str) -> str:
        result = git.run(
            self.root, *arguments, timeout=NETWORK_SECONDS, stop=stop, variables=NO_PROMPTS
        )
        if result.ok:
            return result.text
        if f"couldn't find remote ref refs/heads/{self.base}" in result.errors:
            raise DeliveryError(f"{self.name} has no branch {self.base}; check `signs.branch`")
        # git follows the cause with lines of general advice.
        cause = git.GitResult(result.status, errors=result.errors.strip().partition("\n")[0])
        raise DeliveryError(
            f"{self.name} could not be reached ({error_text(cause) or 'no answer'})"
        )


def _fetched(remote: str, branch: str) -> str:
    return f"{git.OUR_REFS}/remotes/{remote}/{branch}"


def _remote_name(root: Path, base: str) -> str:
    """The remote that a named base follows; else origin; else the first."""
    names = git.run(root, "remote").text.split()
    followed = git.run(root, "config", f"branch.{base}.remote").text if base else ""
    return next((name for name in (followed, "origin", *names) if name in names), "")


def _default_branch(root: Path, remote: str) -> str:
    places = [_fetched(remote, ""), f"refs/remotes/{remote}/"] if remote else []
    for place in places:
        if pointed := git.run(root, "symbolic-ref", "-q", f"{place}HEAD").text:
            return pointed.removeprefix(place)
    usual = (
        name
        for place in (*places, "refs/heads/")
        for name in ("main", "master", "trunk", "develop")
        if git.resolve(root, place + name)
    )
    return next(usual, git.current_branch(root))
