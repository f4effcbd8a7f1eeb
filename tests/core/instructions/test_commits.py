import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from signkeeper.core.domain.errors import UserError
from signkeeper.core.instructions.changes import Change, Presence, presence, write_and_commit
from signkeeper.core.instructions.commits import WriteResult
from signkeeper.core.instructions.editor import add, has_sign, remove
from signkeeper.core.instructions.git import branch_has, commit_problem, current_branch, head
from tests.support.git import git
from tests.support.signs import lay_out, sign

FILE = "CLAUDE.md"
ADD, ADDED, UNDO = Change(add=sign()), Change(add=sign(), written=True), Change(remove="a1")


def apply(repo, *changes, name=FILE, **options):
    options = {"commit": True, "message": "#12 Add a sign"} | options
    return write_and_commit(repo, repo / name, changes, **options)


def shell(repo, script):
    subprocess.run(["sh", "-c", script], cwd=repo, capture_output=True)


def hook(repo, script, name="pre-commit"):
    path = repo / ".git" / "hooks" / name
    lay_out(repo, {path: f"#!/bin/sh\n{script}\n"})
    path.chmod(0o755)
    return path


def commits(repo):
    return int(git(repo, "rev-list", "--count", "HEAD"))


def status(repo):
    return git(repo, "status", "--porcelain")


def is_written(repo):
    return has_sign((repo / FILE).read_text(), "a1")


def test_a_sign_is_one_commit_and_its_undo_another(repo):
    original = (repo / FILE).read_bytes()
    result = apply(repo, ADD)
    assert result == WriteResult(written=True, commit=head(repo), branch="main")
    assert apply(repo, ADD) == apply(repo, ADDED) == result
    assert git(repo, "log", "-1", "--format=%s") == "#12 Add a sign"
    assert apply(repo, UNDO) == apply(repo, UNDO) == WriteResult(True, head(repo), "main")
    assert ((repo / FILE).read_bytes(), commits(repo), status(repo)) == (original, 3, "")


def test_a_rewording_reports_its_own_commit(repo):
    apply(repo, ADD)
    reword = Change(add=sign(solution="Run `./frob w`."), remove="a1")
    assert apply(repo, reword).commit == apply(repo, reword).commit == head(repo)
    assert commits(repo) == 3


@pytest.mark.parametrize("name", [FILE, "[id]/CLAUDE.md", ":odd é/CLAUDE.md"])
def test_other_work_stays_as_it_was_and_out_of_the_commit(repo, name):
    lay_out(repo, {"i/CLAUDE.md": "staged\n", "loose.txt": "x"})
    shell(repo, "git add i; echo more >> i/CLAUDE.md")
    before = status(repo)
    for change in (ADD, UNDO):
        assert apply(repo, change, name=name).commit == head(repo)
        assert git(repo, "show", "--format=", "--name-only", "-z") == name + "\0"
        assert status(repo) == before


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo mine >> CLAUDE.md", "other uncommitted changes"),
        ("chmod +x CLAUDE.md", "other uncommitted changes"),
        ("rm CLAUDE.md", "in place of the tracked one; restore that"),
        ("echo mine >> CLAUDE.md; git add .", "staged changes"),
        ("echo mine >> CLAUDE.md; git add .; git show HEAD:CLAUDE.md > CLAUDE.md", "staged"),
        ("git rm --cached CLAUDE.md; git commit -m Drop", "never committed"),
        ("echo '*.md' > .gitignore; git rm --cached CLAUDE.md; git commit -m Drop", "ignores"),
        ("git config user.useConfigOnly true; git config --unset user.email", "no identity"),
        ("git config commit.gpgSign true; git config gpg.program false", "could not sign"),
    ],
)
def test_it_is_written_but_not_committed_and_says_why(repo, script, reason):
    shell(repo, script)
    before = head(repo), git(repo, "ls-files", "--stage")
    result = apply(repo, ADD)
    assert (result.written, result.commit, result.retry) == (True, "", reason != "ignores")
    assert reason in result.reason
    assert is_written(repo)
    assert (head(repo), git(repo, "ls-files", "--stage")) == before


def test_a_sign_that_a_person_committed_is_reported_with_that_commit(repo):
    shell(repo, "echo mine >> CLAUDE.md")
    apply(repo, ADD)
    shell(repo, "git commit -am Mine")
    assert apply(repo, ADDED) == WriteResult(True, head(repo), "main")


def test_a_persons_rewording_is_not_committed_for_them(repo):
    apply(repo, ADD, commit=False)
    lay_out(repo, {FILE: (repo / FILE).read_text().replace("frobw", "other")})
    assert "uncommitted changes" in apply(repo, ADDED).reason


def test_a_sign_deleted_before_its_commit_stays_deleted(repo):
    apply(repo, ADD, commit=False)
    shell(repo, "git stash")
    assert apply(repo, ADDED).retry
    shell(repo, "git stash drop")
    result = apply(repo, ADDED)
    assert (result.commit, result.retry, is_written(repo)) == ("", False, False)


@pytest.mark.parametrize("name", [FILE, "api/CLAUDE.md"])
def test_after_a_hook_refused_our_signs_are_committed_together(repo, name):
    refusing = hook(repo, "echo 'lint: no' >&2; exit 1")
    assert apply(repo, ADD, name=name).reason == "a git hook refused: lint: no"
    assert git(repo, "ls-files") == FILE
    refusing.unlink()
    assert apply(repo, ADDED, Change(add=sign("a2")), name=name).commit == head(repo)
    assert (commits(repo), status(repo)) == (2, "")


def test_undoing_an_uncommitted_sign_needs_no_commit(repo):
    apply(repo, ADD, name="api/CLAUDE.md", commit=False)
    result = apply(repo, ADDED, UNDO, name="api/CLAUDE.md")
    assert (result.commit, result.retry, commits(repo), status(repo)) == ("", False, 1, "")


def test_an_undo_that_a_person_discarded_reports_no_commit(repo):
    apply(repo, ADD)
    apply(repo, UNDO, commit=False)
    git(repo, "checkout", FILE)
    result = apply(repo, Change(remove="a1", written=True))
    assert (result.commit, result.retry, is_written(repo)) == ("", False, True)


@pytest.mark.parametrize("waiter", ["hook", "signing"])
def test_a_commit_that_hangs_is_ended_and_leaves_no_lock(repo, waiter):
    program = hook(repo, "sleep 60", "pre-commit" if waiter == "hook" else "sign")
    if waiter == "signing":
        git(repo, "config", "commit.gpgSign", "true")
        git(repo, "config", "gpg.program", program)
    result = apply(repo, ADD, timeout=0.3)
    assert (result.written, result.commit, result.retry) == (True, "", True)
    assert "did not finish" in result.reason
    assert not list(repo.glob(".git/*.lock"))


def test_a_hook_that_is_stopped_gets_time_to_put_things_back(repo):
    hook(repo, "trap 'sleep 0.1; touch restored; exit 1' INT TERM; sleep 60")
    apply(repo, ADD, timeout=0.5)
    assert (repo / "restored").exists()


def test_a_hook_that_hangs_after_the_commit_does_not_hide_it(repo):
    hook(repo, "sleep 60", "post-commit")
    assert apply(repo, ADD, timeout=1).commit == head(repo)


def test_a_hook_that_adds_files_is_reported(repo):
    hook(repo, "echo 1 > stamp; git add stamp")
    assert "stamp" in apply(repo, ADD).warning
    assert status(repo) == ""


@pytest.mark.parametrize("ending", ["git add CLAUDE.md", "exit 1", "exit 0"])
def test_a_hook_that_reformats_the_file_causes_no_loop(repo, ending):
    spacing = "awk '{print} /^###/ {print \"\"}' CLAUDE.md > .git/x; cat .git/x > CLAUDE.md"
    hook(repo, f"[ -e .git/x ] && exit 0; {spacing}; {ending}")
    receipts = [apply(repo, change) for change in (ADD, ADDED, ADDED)]
    assert receipts[1] == receipts[2] == WriteResult(True, head(repo), "main")
    assert (commits(repo), git(repo, "diff", "--cached")) == (2, "")


@pytest.mark.parametrize(
    ("start", "finish", "reason"),
    [
        ("git merge side", "git merge --abort", "merge"),
        ("git rebase side", "git rebase --abort", "rebase"),
        ("git cherry-pick side", "git cherry-pick --abort", "cherry-pick"),
        ("git revert -n HEAD", "git revert --abort", "revert"),
        ("git bisect start", "git bisect reset", "bisect"),
        ("touch .git/index.lock", "rm .git/index.lock", "locked"),
        ("git checkout --detach", "git checkout main", "detached"),
        ("git checkout side", "git checkout main", "main is not checked out"),
        ("git cherry-pick -n side", "git reset --hard", "in conflict"),
    ],
)
def test_it_waits_without_writing_and_finishes_later(repo, start, finish, reason):
    shell(repo, "git checkout -b side; echo a >> CLAUDE.md; git commit -am A; git checkout main")
    shell(repo, f"echo b >> CLAUDE.md; git commit -am B; {start}")
    result = apply(repo, ADD, branch="main")
    assert (result.written, result.retry, is_written(repo)) == (False, True, False)
    assert reason in result.reason
    shell(repo, finish)
    assert apply(repo, ADD, branch="main") == WriteResult(True, head(repo), "main")


def test_a_worktree_has_its_own_branch_and_state(repo, tmp_path):
    tree = tmp_path / "tree"
    git(repo, "worktree", "add", "-b", "topic/x", tree)
    git(repo, "bisect", "start")
    assert apply(tree, ADD) == WriteResult(True, head(tree), "topic/x")
    assert branch_has(repo, "topic/x", repo / FILE, "a1")
    assert not branch_has(repo, "main", repo / FILE, "a1")


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("git checkout --orphan fresh; git rm -rf .", id="no commit yet"),
        pytest.param("git mv CLAUDE.md a.md; ln -s a.md CLAUDE.md; git add .; git commit -m L"),
        pytest.param("git config core.autocrlf true; rm CLAUDE.md; git checkout ."),
        pytest.param("git rm CLAUDE.md; git commit -m Drop; touch CLAUDE.md"),
    ],
)
def test_an_unusual_but_clean_file_is_committed(repo, script):
    shell(repo, script)
    assert apply(repo, ADD).commit == head(repo) != ""
    assert status(repo) == ""


def test_personal_global_and_nested_files_are_never_committed(repo):
    git(repo, "init", "-q", "inner")
    users = Path(os.environ["GEMINI_CLI_HOME"], ".gemini", "GEMINI.md")
    for name in ("CLAUDE.local.md", users, "inner/CLAUDE.md"):
        result = apply(repo, ADD, name=name, branch="elsewhere")
        assert (result.written, result.commit, result.retry) == (True, "", False)
        assert not result.warning
        assert has_sign((repo / name).read_text(), "a1")


def test_variables_of_a_calling_git_are_ignored(repo, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
            patch.setenv(name, str(tmp_path / "other"))
        assert apply(repo, ADD).commit
    assert (commits(repo), status(repo)) == (2, "")


def test_without_git_the_sign_is_still_written(repo, monkeypatch):
    assert commit_problem(repo) == ""
    monkeypatch.setenv("PATH", "")
    assert "git could not be run" in apply(repo, ADD).reason
    assert "install it" in commit_problem(repo)
    assert is_written(repo)


def test_a_commit_problem_says_how_to_fix_it(repo, tmp_path, monkeypatch):
    assert (commit_problem(tmp_path), current_branch(tmp_path), head(tmp_path)) == ("", "", "")
    git(repo, "checkout", "--detach")
    assert (current_branch(repo), "check out a branch" in commit_problem(repo)) == ("", True)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in commit_problem(repo)


def test_two_callers_at_once_make_one_commit(repo):
    with ThreadPoolExecutor() as pool:
        receipts = set(pool.map(lambda _: apply(repo, ADD), range(3)))
    assert (receipts, commits(repo)) == ({WriteResult(True, head(repo), "main")}, 2)


KILLED = """
import os, sys
from pathlib import Path
from signkeeper.core.instructions.changes import Change, write_and_commit
from tests.support.signs import sign

def die_at(event, arguments):
    if sys.argv[2] in f"{event} {arguments[:2]}":
        os.kill(os.getpid(), 9)

sys.addaudithook(die_at)
write_and_commit(Path(sys.argv[1]), Path("api/CLAUDE.md"), [Change(sign())], commit=True,
    message="Add")
"""


@pytest.mark.parametrize("step", ["os.rename", "'check-ignore'", "'commit'", "'diff-tree'"])
def test_a_kill_at_any_step_ends_in_one_sign_and_one_commit(repo, step):
    killed = subprocess.run(
        [sys.executable, "-c", KILLED, repo, step], cwd=Path(__file__).parents[3]
    )
    assert killed.returncode == -signal.SIGKILL
    assert apply(repo, ADD, name="api/CLAUDE.md") == WriteResult(True, head(repo), "main")
    assert (repo / "api" / FILE).read_text().count("frobw") == 1
    assert (commits(repo), status(repo)) == (2, "")


@pytest.mark.parametrize("name", [FILE, "api/CLAUDE.md"])
def test_a_git_killed_before_it_wrote_the_index_leaves_no_staged_undo(repo, name):
    index = (repo / ".git" / "index").read_bytes()
    result = apply(repo, ADD, name=name)
    (repo / ".git" / "index").write_bytes(index)
    assert (apply(repo, ADD, name=name), status(repo)) == (result, "")


def test_every_lock_of_a_killed_git_is_named_and_none_deleted(repo):
    locks = [repo / ".git" / name for name in ("index.lock", "HEAD.lock", "next-index-7.lock")]
    lay_out(repo, dict.fromkeys(locks, ""))
    reason = apply(repo, ADD).reason
    assert all(str(lock) in reason and lock.exists() for lock in locks)


def test_a_file_that_is_missing_during_a_checkout_is_no_deletion(repo):
    commit = apply(repo, ADD).commit
    shell(repo, "touch .git/index.lock; rm CLAUDE.md")
    assert presence(repo, repo / FILE, "a1", commit).state == "elsewhere"


def test_a_present_sign_is_read_as_it_stands_without_git(repo, monkeypatch):
    lay_out(repo, {FILE: add("", sign(solution="Reworded"))})
    monkeypatch.delattr(subprocess, "Popen")
    assert presence(repo, repo / FILE, "a1", "") == Presence("present", sign(solution="Reworded"))


DELETE = "git show start:CLAUDE.md > CLAUDE.md"
LOST = Presence("lost", why="no branch holds its commit")
PUSH = "git update-ref refs/remotes/origin/topic HEAD"
REGENERATE = "echo '<!-- Source: .ruler/AGENTS.md -->' > CLAUDE.md"
SQUASH = "git checkout main; git merge --squash topic; git commit -m All; git branch -D topic"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (DELETE, Presence("deleted")),
        ("git rm CLAUDE.md; git commit -m Drop", Presence("deleted")),
        ("git checkout main", Presence("elsewhere", branches=("topic",))),
        ("git checkout --detach start", Presence("elsewhere", branches=("topic",))),
        ("git checkout main; git branch -D topic", LOST),
        ("git reset --hard start", LOST),
        (f"{PUSH}; git reset --hard start", Presence("elsewhere", branches=("origin/topic",))),
        (f"{DELETE}; git commit -am Drop; git checkout main", Presence("deleted")),
        (REGENERATE, Presence("lost", why="a tool regenerated CLAUDE.md")),
        ("git sparse-checkout set --no-cone /src", Presence("elsewhere", branches=("topic",))),
        (f"git bisect start; {DELETE}", Presence("elsewhere", branches=("topic",))),
        (SQUASH, Presence("present", sign())),
        (f"{SQUASH}; {DELETE}; git commit -am Drop", Presence("deleted")),
        (f"{SQUASH}; git checkout -b old start", Presence("elsewhere", branches=("main",))),
        (f"git commit --amend -m Other; {DELETE}", Presence("deleted")),
    ],
)
def test_a_missing_sign_is_deleted_only_if_this_history_held_it(repo, script, expected):
    shell(repo, "git tag start; git checkout -b topic")
    commit = apply(repo, ADD).commit
    shell(repo, script)
    assert presence(repo, repo / FILE, "a1", commit) == expected


def test_an_uncommitted_sign_is_not_deleted_by_a_stash(repo):
    apply(repo, ADD, commit=False)
    git(repo, "stash")
    assert presence(repo, repo / FILE, "a1", "").state == "elsewhere"
    git(repo, "stash", "pop")
    assert presence(repo, repo / FILE, "a1", "").state == "present"


def test_an_uncommitted_sign_is_deleted_by_an_edit_and_lost_by_a_checkout(repo):
    apply(repo, ADD, Change(add=sign("a2")), commit=False)
    lay_out(repo, {FILE: remove((repo / FILE).read_text(), "a1")})
    assert presence(repo, repo / FILE, "a1", "").state == "deleted"
    shell(repo, "git checkout -- .; echo mine >> CLAUDE.md")
    assert presence(repo, repo / FILE, "a2", "").state == "lost"


def test_an_earlier_undo_does_not_make_a_lost_sign_a_deleted_one(repo):
    *_, again = (apply(repo, change) for change in (ADD, UNDO, ADD))
    git(repo, "reset", "--hard", "HEAD~1")
    assert presence(repo, repo / FILE, "a1", again.commit) == LOST


@pytest.mark.parametrize("ending", ["git add CLAUDE.md", "exit 0", "exit 1"])
def test_a_hook_that_regenerates_the_file_leaves_no_commit_and_no_claim(repo, ending):
    hook(repo, f"git show HEAD:CLAUDE.md > CLAUDE.md; {ending}")
    result = apply(repo, ADD)
    assert (result.written, result.commit, result.retry) == (False, "", False)
    assert "a git hook regenerates CLAUDE.md" in result.reason
    assert (commits(repo), status(repo)) == (1, "")


def test_a_commit_that_is_still_to_do_waits_for_its_own_branch(repo):
    apply(repo, ADD, commit=False)
    git(repo, "switch", "-c", "topic")
    result = apply(repo, ADDED, branch="main")
    assert (result.commit, result.branch, result.retry) == ("", "main", True)


LINK = "git mv CLAUDE.md AGENTS.md; ln -s AGENTS.md CLAUDE.md; git add .; git commit -m Link"
RULER_IGNORES = r"printf '# START Ruler Generated Files\n/CLAUDE.md\n# END Ruler Generated Files'"
SOURCE = "(printf -- '---\\nroot: true\\n---\\n'; cat CLAUDE.md) >"


@pytest.mark.parametrize(
    ("script", "cure"),
    [
        (f"{LINK}; git config core.symlinks false; rm CLAUDE.md; git checkout .", "in AGENTS.md"),
        ("git sparse-checkout set --no-cone /src", "git sparse-checkout add"),
        (REGENERATE, "in .ruler/AGENTS.md"),
        ("mkdir .ruler; echo '# Short' | tee .ruler/AGENTS.md > CLAUDE.md", "in .ruler/AGENTS.md"),
        (f"mkdir .ruler; {RULER_IGNORES} > .gitignore", "in .ruler/AGENTS.md"),
        (
            "echo 'Run make.' >> CLAUDE.md; mkdir .ruler; sed '2a New.' CLAUDE.md > .ruler/a.md",
            "in .ruler/a.md",
        ),
        (f"mkdir -p .rulesync/rules; {SOURCE} .rulesync/rules/all.md", "in .rulesync/rules/all.md"),
    ],
)
def test_a_file_that_is_not_what_it_seems_is_refused(repo, script, cure):
    shell(repo, script)
    before = head(repo), status(repo)
    with pytest.raises(UserError, match=cure):
        apply(repo, ADD)
    assert (head(repo), status(repo)) == before


def test_a_generators_source_takes_a_sign_and_so_does_a_file_that_it_does_not_write(repo):
    lay_out(repo, {".ruler/AGENTS.md": "Rules that only other editors are given.\n"})
    shell(repo, "git add .; git commit -m Ruler")
    assert apply(repo, ADD, name=".ruler/AGENTS.md").commit
    assert apply(repo, ADD).commit


@pytest.mark.parametrize("operation", ["revert HEAD~1", "cherry-pick HEAD~1"])
def test_it_waits_for_an_operation_that_reftable_keeps_as_a_ref(tmp_path, operation):
    git(tmp_path, "init", "--ref-format=reftable", "app", check=False)
    if not (repo := tmp_path / "app").exists():
        pytest.skip("needs git 2.45")
    shell(repo, "git config user.name Dev; git config user.email dev@example.org")
    shell(repo, "for n in 1 2 3; do echo $n > code; git add .; git commit -m $n; done")
    shell(repo, f"git {operation}")
    assert "is in progress" in apply(repo, ADD).reason
    assert commits(repo) == 3
