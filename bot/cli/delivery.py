"""The question that `init` asks about delivery."""

from ...core.config.file import ConfigEditor
from ...core.projects import current_project_if_any
from .terminal import ask, show

CHOICES = {
    "commit": "commit it on the branch that is checked out",
    "branch": "collect signs on a branch of their own, and push nothing",
    "pr": "push that branch, and keep one pull request open (for a protected main)",
}


def ask_about_delivery() -> None:
    """Enter, or the end of the input, leaves the settings as they are."""
    draft = ConfigEditor()
    present = draft.document.get("signs", {}).get("deliver", "commit")
    show("", "What should happen to an approved sign?")
    show(*(f"  {word:<8}{meaning}" for word, meaning in CHOICES.items()))
    if not (deliver := _choose(f"commit, branch or pr? [{present}]", *CHOICES)):
        return
    here = current_project_if_any()
    question = f"For all projects, or only {here and here.name}? all or only [all]"
    if here and _choose(question, "all", "only") == "only":
        draft.table("project").setdefault(str(here), {})
        draft.table("project")[str(here)]["deliver"] = deliver
    else:
        draft.table("signs")["deliver"] = deliver
    draft.save()


def _choose(question: str, *words: str) -> str:
    """The word that the answer begins, or "" for no answer."""
    while answer := (ask(question) or "").casefold().partition(" ")[0]:
        if chosen := next((word for word in words if word.startswith(answer)), ""):
            return chosen
        show(f"Type {' or '.join(words)}, or press Enter.")
    return ""
