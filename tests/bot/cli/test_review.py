"""`review`, the verdict commands and `apply`."""

import pytest

from tests.support.git import git
from tests.support.running import bad_flag, cli, proposal_counts, work

ADD = ("add", "--title", "Tabs", "--problem", "Spaces creep in.", "--solution", "Use tabs.")


@pytest.fixture(autouse=True)
def inside(repo, monkeypatch):
    monkeypatch.chdir(repo)


@pytest.fixture
def four_lessons(repo):
    for sessions, program in zip((5, 4, 3, 2), ("aa", "bb", "cc", "dd"), strict=True):
        work(repo, bad_flag(program), sessions=sessions)
    assert "4 new lessons" in cli("extract").stdout


def test_review_approves_rejects_edits_and_skips(four_lessons, repo):
    typed = "a\nr not ours\nwhat?\ne\nSpell it `--color`.\ne\noops wrong button\nv\na\ns\n"
    output = cli("review", typed=typed).stdout
    assert proposal_counts() == [1, 0, 2, 1]
    assert "Spell it `--color`." in (repo / "CLAUDE.md").read_text()
    assert git(repo, "rev-list", "--count", "HEAD") == "3"
    assert "\x1b" not in output
    assert output.index("3 of 4") < output.index("evidence is too thin") < output.index("4 of 4")


def test_review_reads_replies_and_does_nothing_with_what_it_is_unsure_of(four_lessons):
    result = cli("review", typed="a better rule exists\nno, aa is gone\nl 1w\n?\nnot now\nyes\n")
    assert proposal_counts() == [2, 0, 1, 1]
    assert "not sure of “a better rule exists”" in result.stderr
    assert all(part in result.stdout for part in (": aa is gone.", "#3 is put off until tomorrow"))
    assert "#2 is put off until tomorrow" not in result.stdout


def test_review_stops_at_the_end_of_its_input(four_lessons):
    assert "4 lessons left" in cli("review", typed="").stdout


def test_apply_makes_one_commit_for_a_file_and_can_hold_it_back(four_lessons, repo):
    cli("review", "--no-apply", typed="a\na\nq\n")
    assert proposal_counts() == [2, 2, 0, 0]
    assert cli("apply", "--dry-run").stdout.count("+**Solution**") == 2
    assert git(repo, "status", "--short") == ""
    assert "no commit was asked for" in cli("apply", "--no-commit").stdout
    assert git(repo, "status", "--short") == "M CLAUDE.md"
    cli("apply")
    assert (git(repo, "rev-list", "--count", "HEAD"), git(repo, "status", "--short")) == ("2", "")
    assert "Nothing is waiting" in cli("apply").stdout


def test_verdicts_by_number(four_lessons):
    assert "has changed" in cli("approve", 1, "--revision", 7, code=1).stderr
    assert "committed" in cli("approve", "#1").stdout
    assert "Rejected" in cli("reject", 2, "too", "obvious").stdout
    assert "rejected already" in cli("approve", 2, code=1).stderr
    assert "Removed" in cli("undo", 1).stdout
    assert proposal_counts() == [2, 0, 0, 1]


def test_a_file_that_refuses_keeps_the_verdict_for_apply(repo):
    (repo / "CLAUDE.md").chmod(0o444)
    assert "read-only" in cli(*ADD, "--apply", code=1).output
    assert "read-only" in cli("status").stdout
    (repo / "CLAUDE.md").chmod(0o644)
    cli("apply")
    assert proposal_counts() == [0, 0, 1, 0]


def test_a_project_can_be_named_and_a_global_sign_belongs_to_none(repo, tmp_path, monkeypatch):
    work(repo, bad_flag("aa"), sessions=3)
    cli("extract")
    monkeypatch.chdir(tmp_path)
    assert "3 failed calls" in cli("stats", "--project", repo.name).stdout
    assert "no known project" in cli("stats", "--project", "nowhere", code=2).stderr
    card = cli("review", "--project", repo.name, typed="f global\na\n").stdout
    assert f"Seen in {repo.name}." in card
    assert all("All projects" in each for each in (card, cli("list").stdout, cli("stats").stdout))
