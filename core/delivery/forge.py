"""The pull request: through the user's `gh`, or else as a link that opens one."""

import re
import shutil
from collections.abc import Iterable
from threading import Event
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from ..instructions import git
from ..instructions.commits import error_text
from .errors import DeliveryError
from .remote import NETWORK_SECONDS, Remote

_ADDRESS = re.compile(
    r"(?:(?P<scheme>https?|ssh|git)://)?(?:[^/]*@)?(?P<host>[\w-]+(?:\.[\w-]+)+)"
    r"(?(scheme)(?P<port>:\d+)?/|:/?)(?P<path>.+?)(?:\.git)?/?"
)
_COMPARE = "{site}/compare/{base}...{branch}?expand=1"
# By a word in the host's name. Gitea, Forgejo and GitHub Enterprise all take `_COMPARE`.
_NEW_REQUEST = {
    "github": _COMPARE,
    "gitlab": "{site}/-/merge_requests/new?merge_request%5Bsource_branch%5D={branch}"
    "&merge_request%5Btarget_branch%5D={base}",
    "bitbucket.org": "{site}/pull-requests/new?source={branch}&dest={base}",
    "dev.azure.com": "{site}/pullrequestcreate?sourceRef={branch}&targetRef={base}",
}
_PRINTED_LINK = re.compile(r"^remote:\s+(https?://\S*(?:pull|merge|compare)\S*)", re.MULTILINE)
_WEB_LINK = re.compile(r"https?://\S+")
_NOT_LOGGED_IN = 4  # gh's exit status
_NOT_GITHUB = re.compile("known GitHub host|no git remotes|none of the git remotes")
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}


class NoGh(Exception):
    """`gh` is not installed, not logged in, or not for this remote."""


class PullRequest(msgspec.Struct, frozen=True, rename="camel"):
    number: int
    url: str
    state: str = "OPEN"
    body: str = ""
    head_ref_oid: str = ""  # Its last commit. This stays the same once it is closed.
    is_cross_repository: bool = False

    @property
    def is_open(self) -> bool:
        return self.state == "OPEN"


class Site(NamedTuple):
    """A repository's pages on the web."""

    host: str
    url: str


def site_of(addresses: Iterable[str]) -> Site | None:
    """The site behind the first address that has one. A password in the address is left out."""
    found = next(filter(None, map(_ADDRESS.fullmatch, addresses)), None)
    if not found:
        return None
    host, path = found["host"].lower().removeprefix("ssh."), found["path"]
    host = re.sub(r"^(github\.com|gitlab\.com)-.*", r"\1", host)  # An alias for a second account.
    path = re.sub(r"^v3/(.*)/", r"\1/_git/", path) if host == "dev.azure.com" else path
    is_web = found["scheme"] in ("http", "https")
    origin = f"{found['scheme']}://{host}{found['port'] or ''}" if is_web else f"https://{host}"
    return Site(host, f"{origin}/{quote(path, safe='/%')}")


def link_to_open(site: Site | None, base: str, branch: str, printed: str = "") -> str:
    """Where a person opens the pull request. `printed` is the remote's answer to the push."""
    known = next((form for word, form in _NEW_REQUEST.items() if site and word in site.host), "")
    if not known and (offered := _PRINTED_LINK.search(printed)):
        return offered[1]
    form = known or _COMPARE
    return form.format(site=site.url, base=quote(base), branch=quote(branch)) if site else ""


class GitHub:
    def __init__(self, remote: Remote, stop: Event) -> None:
        self._remote, self._stop, self._site = remote, stop, site_of(remote.addresses())

    def requests(self) -> list[PullRequest]:
        """The branch's recent pull requests. The last is the open one, or else the newest."""
        fields = "number,url,state,body,headRefOid,isCrossRepository"
        listed = self._gh("list", *self._branches(), "--state", "all", "--json", fields)
        try:
            found = msgspec.json.decode(listed, type=list[PullRequest])
        except msgspec.DecodeError:
            raise DeliveryError("gh gave an answer that could not be read; upgrade it") from None
        # Anyone can give a branch of their fork the same name.
        ours = (request for request in found if not request.is_cross_repository)
        return sorted(ours, key=lambda request: (request.is_open, request.number))

    def open(self, title: str, body: str) -> str:
        """Returns its link."""
        printed = self._gh("create", *self._branches(), "--title", title, "--body", body)
        return str(next(reversed(_WEB_LINK.findall(printed)), ""))

    def describe(self, request: PullRequest, body: str) -> None:
        self._gh("edit", str(request.number), "--body", body)

    def close(self, request: PullRequest) -> None:
        self._gh("close", str(request.number))

    def _branches(self) -> list[str]:
        return ["--head", self._remote.branch, "--base", self._remote.base]

    def _gh(self, *arguments: str) -> str:
        site = self._site
        is_other_forge = site and any(word in site.host for word in {*_NEW_REQUEST} - {"github"})
        if is_other_forge or not shutil.which("gh"):
            raise NoGh
        # Left to itself, gh would prefer a remote called "upstream" to the one that we push to.
        is_named = site and "github" in site.host and not self._remote.is_the_only_one()
        result = git.run_program(
            ["gh", "pr", *arguments, *(["--repo", site.url] if site and is_named else [])],
            self._remote.root,
            timeout=NETWORK_SECONDS,
            stop=self._stop,
            variables=_QUIET,
        )
        if result.status == _NOT_LOGGED_IN or _NOT_GITHUB.search(result.errors):
            raise NoGh
        if not result.ok:
            raise DeliveryError(f"gh failed: {error_text(result) or 'it gave no answer'}")
        return result.text
