"""One spelling for the many addresses of a git remote."""

import re

# The credentials end at the last `@`, since a password may hold `@` or `/` unescaped.
_URL = re.compile(r"(?!file:)[a-z][\w+.-]*://(?:.*@)?(\[.*\]|[^/:]*)(?::\d*)?(.*)", re.DOTALL)
_SCP = re.compile(r"(?!file:|\w:[/\\])(?:[^/]*@)?([^/:]+):(.*)", re.DOTALL)
# A host in ~/.ssh/config for a second account, such as `github.com-work` or `github-work`.
_ALIAS = re.compile(r"(github|gitlab)(?:\.com)?(?:[-_][\w-]+)?")


def remote_identity(address: str) -> str:
    """`github.com/acme/shop` for each form of that address. "" for a folder on this machine."""
    address = re.sub(r"^\w+::|[?#][^@]*$", "", address.strip().lower())
    if not (found := _URL.fullmatch(address) or _SCP.fullmatch(address)):
        return ""
    host, path = re.sub(r"^(?:ssh|altssh|www)\.", "", found[1]), found[2].strip("/")
    if alias := _ALIAS.fullmatch(host):
        host = f"{alias[1]}.com"
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path.removesuffix('.git')}"
