"""The `signkeeper` command. Every call of an agent starts it, so this imports next to nothing."""

import sys

# The groups of `--help`, with each command's module. Its function is `<name>_command`.
GROUPS = {
    "Every day": {
        "review": "review",
        "show": "proposal",
        "approve": "verdicts",
        "reject": "verdicts",
        "edit": "proposal",
        "later": "verdicts",
        "undo": "verdicts",
        "again": "verdicts",
        "add": "add",
        "enforce": "enforce",
        "audit": "audit",
        "list": "reports",
        "stats": "reports",
        "status": "reports",
    },
    "Setting up": {
        "start": "run",
        "demo": "demo",
        "init": "init",
        "editor": "editor",
        "service": "service",
        "doctor": "doctor",
        "uninstall": "uninstall",
        "help": "reports",
    },
    "Scanning and writing": {
        "run": "run",
        "extract": "extract",
        "preview": "preview",
        "apply": "verdicts",
    },
    "For scripts and other agents": {
        "guard": "enforce",
        "knowledge": "knowledge",
        "analyze": "analyze",
        "backlog": "backlog",
        "learn": "learn",
        "learnings": "learn",
        "sprint": "sprint",
        "unmerged": "unmerged",
    },
}
COMMANDS = {name: module for group in GROUPS.values() for name, module in group.items()}


def main(args: list[str] | None = None, prog_name: str | None = None) -> None:
    words = sys.argv[1:] if args is None else args
    if words[:1] == ["guard"] and not {"-h", "--help"}.intersection(words):
        from .. import hook

        hook.main()
    else:
        from .group import cli

        cli(words, prog_name)
