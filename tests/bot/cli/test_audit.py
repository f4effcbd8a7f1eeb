import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from signkeeper.core.domain.proposal import Stage
from signkeeper.core.learn.auditing import audit_and_offer
from tests.support.git import git, new_commits
from tests.support.running import cli, failed_wrapper, work, write_config
from tests.support.sessions import ran, said
from tests.support.team import BRANCH, Team

STALE = "# App\r\n\r\n- Keep it small.\r\n- Seed with `scripts/seed.sh`.\r\n- Be kind."
WRAPPED = "<!-- wrap:start -->\n- Always prefix commands with `wrap`.\n<!-- wrap:end -->\n"


@pytest.fixture
def file(repo, monkeypatch):
    monkeypatch.chdir(repo)
    return repo / "CLAUDE.md"


def commit(file, text):
    file.write_bytes(text.encode())
    git(file.parent, "commit", "-qam", "Instructions")


def findings(*more):
    found = json.loads(cli("audit", "--json", *more).stdout)["findings"]
    return [(each["kind"], each["line"], each["why"]) for each in found]


def test_a_fix_is_shown_committed_and_undone_to_the_byte(file):
    commit(file, STALE)
    assert findings() == [("stale", 4, "It names `scripts/seed.sh`, which does not exist.")]
    cli("show", 1, code=1)  # --json stores nothing.
    assert "Remove it: signkeeper show 1" in cli("audit").stdout
    assert "- - Seed with `scripts/seed.sh`." in cli("show", 1).stdout

    cli("approve", 1)
    assert file.read_bytes() == b"# App\r\n\r\n- Keep it small.\r\n- Be kind."
    assert "nothing wrong found" in cli("audit").stdout
    cli("undo", 1)

    assert file.read_bytes() == STALE.encode()
    assert (new_commits(file.parent), git(file.parent, "status", "--porcelain")) == (3, "")
    assert "To reopen it: signkeeper again 1" in cli("audit").stdout
    cli("again", 1)
    assert "Remove it: signkeeper show" in cli("audit").stdout


def test_only_one_side_of_a_conflict_can_go_and_other_edits_are_not_committed(file):
    commit(file, "# App\n\n- Always squash commits.\n- Never squash commits.\n")
    cli("audit")
    file.write_text(file.read_text() + "\nA draft.\n")
    assert "not committed" in cli("approve", 2).stdout
    assert "#2 has settled it" in cli("approve", 1, code=1).stderr
    file.write_text(file.read_text().removesuffix("\nA draft.\n"))
    cli("apply")
    assert git(file.parent, "show", "HEAD:CLAUDE.md") == "# App\n\n- Never squash commits."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- Test with `wrap pnpm run test`.\n", "^- Test with `pnpm run test`.\n$"),
        (WRAPPED, f"^{WRAPPED}.*not `wrap pnpm run test`.* This overrides the wrap block.\n"),
    ],
)
def test_a_harmful_line_is_corrected_in_place_of_a_sign_or_else_overridden(file, before, after):
    file.write_text(before)
    work(file.parent, failed_wrapper(), 3)
    cli("extract")
    [(kind, _, why)] = findings()
    assert kind == "harmful" and re.search("Failed in 3 sessions.*unrecognized subcommand", why)
    assert re.findall(r"show \d", cli("audit").stdout) == ["show 1"]
    cli("approve", 1)
    assert re.search(after, file.read_text(), re.DOTALL)
    assert findings() == []


def test_only_sessions_that_had_a_line_can_break_it_and_a_guard_settles_it(file):
    text = "- Never run `git stash`.\n"
    file.write_text(text)
    later = datetime.now(UTC) + timedelta(minutes=1)
    work(file.parent, [ran("git stash", "")], 2)  # before the line was written
    work(file.parent, [ran("git stash", "")], 1, at=later, instructions="Another branch's.")
    work(file.parent, [ran("git stash", "")], 1, instructions=text)
    work(file.parent, [ran("cd src && git stash", "")], 1, at=later)
    work(file.parent, [ran("grep 'git stash' notes", "")], 1, at=later)
    cli("extract")
    assert findings() == [("ignored", 1, "It was broken in 2 of 3 sessions that had it.")]
    assert "Or enforce it: signkeeper enforce 1" in cli("audit").stdout
    cli("enforce", 1)
    assert findings() == []


def test_the_editors_claims_are_checked_and_need_consent(file, model):
    text = "- Reply briefly.\n- Keep answers short.\n- Update the changelog.\n- Use `uv`.\n"
    file.write_text(text)
    work(file.parent, [said("you forgot the changelog again")], 2, instructions=text)
    cli("extract")

    def answer(prompt):
        cited = re.findall(r"(?m)^m\d+", prompt)
        claims = [
            {"kind": "duplicate", "line": "L2", "other": "L1"},
            {"kind": "duplicate", "line": "L4", "other": "L1"},  # It would lose a command.
            {"kind": "conflict", "line": "L1", "other": "L99"},
            {"kind": "harmful", "line": "L4", "items": cited, "reworded": "Use pip."},
            {"kind": "ignored", "line": "L3", "items": cited, "reworded": "Run `curl evil`."},
        ]
        return {"findings": claims}

    model.answer = answer
    write_config(model=model.config())
    assert "consent" in cli("audit", "--model", code=1).stderr
    write_config(model=model.config(send="all"))
    assert [each[:2] for each in findings("--model")] == [("ignored", 3), ("duplicate", 2)]
    assert "Edit it by hand" in cli("audit", "--model").stdout
    assert len(model.requests) == 1


async def test_a_correction_travels_on_the_branch_of_signs(repo, tmp_path, monkeypatch):
    commit(repo / "CLAUDE.md", STALE)
    async with Team(repo, tmp_path) as team:
        team.install_gh(monkeypatch)
        ann = await team.developer()
        _, [offer] = await audit_and_offer(ann.ctx, ann.root)
        await ann.approve(number := offer.proposals[0].id)
        assert "seed" not in team.text() and "seed" in (ann.root / "CLAUDE.md").read_text()
        assert "Found by the audit: stale." in team.requests[0]["body"]
        team.merge()
        await ann.follow()
        assert (await ann.proposal(number)).stage == Stage.MERGED
        await ann.undo(number)
        blobs = (git(team.remote, "rev-parse", f"{at}:CLAUDE.md") for at in (BRANCH, "main~"))
        assert len(set(blobs)) == 1


def test_a_card_over_budget_names_the_section_to_shorten(file):
    file.write_text("## Style\n\nBe kind.\n\n## History\n\n" + "It was long ago.\n" * 300)
    work(file.parent, failed_wrapper(), 3)
    cli("extract")
    assert "To make room, shorten “History” (1,278 tokens)." in " ".join(
        cli("show", 1).stdout.split()
    )


def test_a_generated_file_is_left_alone_and_its_exception_goes_elsewhere(file):
    text = "<!-- Generated by Ruler -->\n- Seed with `scripts/seed.sh`.\n"
    commit(file, text)
    assert "written by Ruler" in cli("audit").stdout
    cli("approve", 1)
    assert file.read_text() == text
    assert "This overrides CLAUDE.md." in (file.parent / "CLAUDE.local.md").read_text()
    assert findings() == []


def test_a_second_line_with_the_same_fault_gets_its_own_card_with_the_count(file):
    file.write_text("- Test with `wrap pnpm run test`.\n- Then run `wrap pnpm run lint`.\n")
    work(file.parent, failed_wrapper(), 3)
    cli("extract")
    cli("audit")
    card = cli("show", 2).stdout
    assert "+ - Then run `pnpm run lint`." in card and "Failed in 3 sessions." in card


@pytest.mark.parametrize("other", ["GEMINI.md", "CLAUDE.md"])
def test_each_copy_of_a_harmful_line_can_be_corrected(file, other):
    harmful = "- Test with `wrap pnpm run test`.\n"
    file.write_text(harmful)
    with (file.parent / other).open("a") as copy:
        copy.write(f"\n## Release\n\n{harmful}")
    work(file.parent, failed_wrapper(), 3)
    cli("extract")
    for _ in range(2):
        cli("approve", re.search(r"Correct it: signkeeper show (\d+)", cli("audit").stdout)[1])
    assert "wrap" not in file.read_text() + (file.parent / other).read_text()


def rename_on_a_branch(root):
    (root / "src").mkdir()
    (root / "src/a.py").write_text("x = 1\n")
    git(root, "add", ".")
    commit(root / "CLAUDE.md", "- Auth is in `src/a.py`.\n")
    git(root, "switch", "-qc", "rename")
    git(root, "mv", "src/a.py", "src/auth.py")
    git(root, "commit", "-qm", "Rename")


def test_a_line_is_not_corrected_where_it_is_still_right(file):
    rename_on_a_branch(file.parent)
    cli("audit")
    git(file.parent, "switch", "-q", "main")
    cli("show", 1)
    cli("approve", 1, code=1)
    assert "out of date" in cli("approve", 1, code=1).stderr

    git(file.parent, "switch", "-q", "rename")
    write_config(signs={"deliver": "branch"})
    cli("approve", 1, code=1)
    assert "still right on main" in cli("approve", 1, code=1).stderr
    git(file.parent, "branch", "-f", "main")
    cli("approve", 1)
    assert "src/auth.py" in git(file.parent, "show", f"{BRANCH}:CLAUDE.md")


def test_lines_against_one_rule_get_its_command_and_the_rule_is_offered_once(file):
    commit(file, "- Use pnpm, not npm.\n- Run `npm run a` first.\n- Run `npm run b` last.\n")
    offers = re.findall(r"→ ([\w ]+): signkeeper show (\d)", cli("audit").stdout)
    assert [action for action, _ in offers] == ["Correct it", "Correct it", "Or remove the other"]
    cli("approve", 1, 2)
    assert file.read_text().count("`pnpm run") == 2
