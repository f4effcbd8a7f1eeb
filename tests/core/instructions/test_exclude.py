import shutil

from signkeeper.core.instructions.changes import Change, write_and_commit
from tests.support.git import git
from tests.support.signs import sign

PERSONAL = "CLAUDE.local.md"


def write(root, sign_id="a1"):
    changes = [Change(add=sign(sign_id))]
    return write_and_commit(root, root / PERSONAL, changes, commit=True, message="Add")


def test_a_personal_file_is_excluded_once_and_the_other_patterns_stay(repo):
    (repo / ".git/info/exclude").write_text("*.log")
    assert not write(repo).warning
    write(repo, "a2")
    assert (repo / ".git/info/exclude").read_text() == f"*.log\n{PERSONAL}\n"
    assert not git(repo, "status", "--porcelain")


def test_a_worktree_uses_its_repositorys_list_even_if_there_was_none(repo, tmp_path):
    shutil.rmtree(repo / ".git/info")
    git(repo, "worktree", "add", "-q", str(tmp_path / "tree"))
    assert not write(tmp_path / "tree").warning
    assert (repo / ".git/info/exclude").read_text() == f"{PERSONAL}\n"
    assert not git(tmp_path / "tree", "status", "--porcelain")


def test_a_file_that_git_ignores_already_needs_no_line(repo):
    (repo / ".gitignore").write_text("*.local.md\n")
    write(repo)
    assert PERSONAL not in (repo / ".git/info/exclude").read_text()


def test_a_file_that_cannot_be_kept_out_is_warned_of(repo):
    (repo / ".gitignore").write_text("!*.md\n")
    assert ".gitignore" in write(repo).warning
    git(repo, "add", PERSONAL)
    assert "git rm --cached" in write(repo, "a2").warning
