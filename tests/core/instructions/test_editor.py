import re
import tarfile
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signkeeper.core.instructions.editor import add, has_sign, remove
from signkeeper.core.instructions.signs import marked_signs, read_signs, render
from tests.support.signs import bullet, learning, sign

SIGNS = [
    sign("s1"),
    sign("s2", solution="Two\nlines", origin=""),
    bullet("b1"),
    bullet("b2", heading="## Database", solution="Two\n- lines"),
    bullet("b3", heading="### Deep"),
    bullet("b4", heading="# Big"),
    learning("l1"),
    learning("l2"),
    learning("l3", learning="failure"),
]
LINES = ["", "", " ", "text", "  indented", "    code", "\ttab", "- item", " * item", "1. item"]
LINES += ["# Top", "## Signs", "## Database", "### Deep", "  ## Other", "Database", "---", "==="]
LINES += ["## Improvement Loop Learnings", "### What Works", "```", "  ```", "~~~", "> quote"]
LINES += ["<!--", "-->", "<!-- note -->", "<!-- x:start -->", "<!-- x:end -->", "<div>", "</div>"]
LINES += ["<pre>", "| a |", "**Origin**: mine", "[a]: b", "é\u2028\x0c", "+++"]


@st.composite
def markdown(draw):
    endings = draw(st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r"]]))
    lines = draw(st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from(endings)), max_size=12))
    bom, unended = draw(st.sampled_from(["", "\ufeff"])), draw(st.sampled_from(["", *LINES[::3]]))
    return bom + "".join(line + ending for line, ending in lines) + unended


def keeps_every_line(old, new):
    remaining = iter(new.removeprefix("\ufeff").splitlines())
    return all(line in remaining for line in old.removeprefix("\ufeff").splitlines())


@settings(max_examples=150)
@given(markdown(), st.lists(st.sampled_from(SIGNS), min_size=1, max_size=4, unique=True), st.data())
def test_adding_and_removing_in_any_order_gives_the_same_bytes(original, signs, data):
    text = reduce(add, signs, original)
    assert keeps_every_line(original, text)
    assert text.startswith("\ufeff") == original.startswith("\ufeff")
    for added in data.draw(st.permutations(signs)):
        assert has_sign(text, added.id)
        assert add(text, added) == text
        text = remove(text, added.id)
    assert text == original


@settings(max_examples=150)
@given(markdown(), st.lists(st.sampled_from(SIGNS), min_size=1, max_size=6, unique=True), st.data())
def test_signs_that_went_in_together_come_out_in_any_two_lots(original, signs, data):
    text = add(original, *signs)
    assert keeps_every_line(original, text)
    assert {render(found) for found in read_signs(text) if found.id} == set(map(render, signs))
    ids = [added.id for added in data.draw(st.permutations(signs))]
    cut = data.draw(st.integers(0, len(ids)))
    assert remove(remove(text, *ids[:cut]), *ids[cut:]) == original


@given(markdown(), st.sampled_from([sign, bullet, learning]))
def test_a_batch_reads_as_if_added_one_by_one(original, make):
    signs = [make(name) for name in ("a", "b", "c")]
    assert add(original, *signs) == reduce(add, signs, original)


@given(st.text("a #-`<!>\t\r\n\0\x85\ufeff"), st.sampled_from(SIGNS))
def test_any_text_at_all_comes_back(original, added):
    assert remove(add(original, added), added.id) == original


def test_every_real_file_keeps_its_lines_and_comes_back(shared):
    with tarfile.open(shared / "corpus" / "instructions.tar.xz") as archive:
        members = [member for member in archive if member.name.endswith(("CLAUDE.md", "AGENTS.md"))]
        originals = [archive.extractfile(member).read().decode() for member in members]
    assert originals
    signs = [sign(), bullet(), learning()]
    for original in originals:
        text = reduce(add, signs, original)
        assert keeps_every_line(original, text)
        assert {render(found) for found in read_signs(text) if found.id} == set(map(render, signs))
        assert reduce(remove, [added.id for added in signs], text) == original


def test_the_first_sign_brings_its_heading_and_the_next_is_appended():
    second = sign("a2", title="Another")
    text = add(add("# App\n", sign("a1")), second)
    assert text == (
        "# App\n\n<!-- signs -->\n\n## Signs (Accumulated Learnings)\n\n"
        f"<!-- sign:a1 -->\n\n{render(sign())}\n\n<!-- sign:a2 -->\n\n{render(second)}\n"
    )


@pytest.mark.parametrize(
    ("before", "after", "added"),
    [
        pytest.param("## Signs\n\n### Old\nText\n", "\n## Next\n", sign(), id="existing section"),
        pytest.param("# App\nSigns (ours)\n---\n", "\n# Next\n", sign(), id="underlined heading"),
        pytest.param("## Signs\n```\n## no\n```\n", "\n## Next\n", sign(), id="fenced heading"),
        pytest.param("## Signs\n- old\n", "\n### Old\nText\n", bullet(), id="above subsections"),
        pytest.param("### database\n- old\n", "\n## B\n", bullet(heading="## Database"), id="map"),
        pytest.param(
            "## Improvement Loop Learnings\n\n### What Works\nIntro\n",
            "\n- **Old** (2026-01-01): x\n",
            learning(),
            id="newest first",
        ),
    ],
)
def test_an_existing_heading_is_reused(before, after, added):
    expected = f"{before}\n<!-- sign:{added.id} -->\n\n{render(added)}\n{after}"
    assert add(before + after, added) == expected


def test_learnings_go_to_their_subsections_newest_first():
    kinds = {"a": "success", "b": "failure", "c": "insight", "d": "success"}
    text = reduce(add, [learning(name, learning=kind) for name, kind in kinds.items()], "")
    assert [found.id for found in read_signs(text)] == ["d", "a", "b", "c"]
    assert [line for line in text.splitlines() if line.startswith("#")] == [
        "# Agent instructions",
        "## Improvement Loop Learnings",
        "### What Works",
        "### What Doesn't Work",
        "### Current Capability Gaps",
    ]


@pytest.mark.parametrize(
    "block",
    [
        "<!-- TOOL:START -->\n<!-- TOOL:VERSION:1 -->\n## Signs\nx\n<!-- TOOL:END -->\n",
        "<!-- BEGIN KIT RULES v:1 -->\n## Signs\nx\n<!-- END KIT RULES -->\n",
        "<!-- kit-rules v2 -->\n## Signs\nx\n<!-- /kit-rules -->\n",
        "<kit-context>\n\n## Signs\nx\n\n</kit-context>\n",
        "# BEGIN kit\n## Signs\nx\n# END kit\n",
        "---\n## Signs\nname: x\n---\n",
        "```\n## Signs\n```\n",
        "<!--\n## Signs\n-->\n",
        "## Signs of trouble\nx\n",
    ],
)
def test_a_heading_that_is_not_ours_to_use_is_passed_over(block):
    text = add(f"{block}Text\n", sign())
    assert text.startswith(f"{block}Text\n\n<!-- signs -->\n\n## Signs (")


@pytest.mark.parametrize("lead", ["", "# App\n\n", "## Signs\n\n", "# App\n\n## Use\nRun:\n"])
@pytest.mark.parametrize("tail", ["```\ncode\n\n## Inside\n", "<!-- note\n\nmore\n", "<pre>\nx"])
def test_a_sign_goes_above_a_block_that_is_never_closed(lead, tail):
    text = add(lead + tail, sign())
    assert text.endswith(tail)
    assert "Run:\n" not in lead or text.endswith("Run:\n" + tail)


def test_a_heading_of_ours_never_takes_in_a_persons_sections():
    original = "## Use\n```\n"
    assert remove(add(original, bullet(heading="# Big")), "b1") == original


def test_a_section_ends_where_a_managed_block_begins():
    block = "\n<!-- kit:start -->\nrules\n## Kit\n<!-- kit:end -->\n"
    assert add("## Signs\n" + block, sign()).endswith("**Origin**: 3 sessions\n" + block)


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_our_lines_end_as_the_files_do(ending):
    assert add(f"# App{ending}", sign()) == add("# App\n", sign()).replace("\n", ending)


@pytest.mark.parametrize("original", ["# App\n", "# App"])
@pytest.mark.parametrize("added", SIGNS, ids=lambda added: added.id)
@pytest.mark.parametrize(
    "mine", ["Mine\n", "  mine\n", "\n- mine\n", "\n### Mine\n**Origin**: me\n"]
)
def test_what_a_person_wrote_after_a_sign_stays(original, added, mine):
    text = remove(add(original, added) + mine, added.id)
    assert text.endswith(mine)
    assert "frobw" not in text
    assert "Two" not in text


def test_a_field_like_line_far_below_a_sign_is_not_part_of_it():
    mine = "\nMy notes.\n\n**Origin**: me\n"
    assert remove(add("# App\n", sign(origin="")) + mine, "a1") == "# App\n" + mine


def test_our_heading_stays_while_a_persons_sign_is_under_it():
    text = remove(add("# App\n", bullet(heading="## Database")) + "- Mine\n", "b1")
    assert text.endswith("## Database\n\n- Mine\n")


FIRST_RELEASE = """# App

<!-- signs -->
## Signs (Accumulated Learnings)
<!-- sign:b1 -->
- Skip *.gen.ts and \\@notes.md.
<!-- sign:b2 +1 -->
- Two
  - \\# lines

<!-- sign:s1 -->
### Use the wrapper
**Problem**: `frob` is not on the PATH.
**Solution**: Run `./frobw`.
**Origin**: 3 sessions

<!-- sign:s2 +1 -->
### Use the wrapper
**Problem**: `frob` is not on the PATH.
**Solution**: Two
  lines
"""


@pytest.mark.parametrize("end", ["", "<!-- /signs -->\n"], ids=["final newline", "none"])
def test_the_first_releases_signs_read_and_undo_beside_new_ones(end):
    old = FIRST_RELEASE + end
    assert {sign_id: found.solution for sign_id, found in marked_signs(old).items()} == {
        "b1": "Skip *.gen.ts and @notes.md.",
        "b2": "Two\n- # lines",
        "s1": "Run `./frobw`.",
        "s2": "Two\nlines",
    }
    text = add(old, sign("s3"), bullet("b3"))
    assert remove(text, "s3", "b3") == old
    for order in (["b1", "b2", "s1", "s2", "s3", "b3"], ["s2", "b3", "b2", "s3", "s1", "b1"]):
        assert reduce(remove, order, text) == ("# App" if end else "# App\n")


def test_the_first_releases_signs_are_removed_whole_after_prettier_has_formatted_them():
    spaced = re.sub(r"(?m)^((?:<!--|#).*)\n+", r"\1\n\n", FIRST_RELEASE)
    formatted = spaced.replace(".\n<!--", ".\n\n<!--").replace("\n  lines", "\nlines")
    assert marked_signs(formatted) == marked_signs(FIRST_RELEASE)
    assert remove(formatted, "b1", "b2", "s1", "s2") == "# App\n"


# These are the forms that Prettier and markdownlint accept. `trials/formatters.py` runs both.
@pytest.mark.parametrize(
    ("original", "added", "expected"),
    [
        ("<!-- signs:file -->\n", bullet(), "\n\n<!-- signs -->\n\n# Agent instructions\n\n<!--"),
        ("---\ntitle: App\n---\n", bullet(), "---\n\n<!-- signs -->\n\n## Signs"),
        ("# App", bullet(), "-->\n\n- Run `./frobw`.\n\n<!-- signs:end -->\n"),
        ("# App\n\n* One\n", bullet(), "\n* Run `./frobw`.\n"),
        ("# App\n\n__Mind__ this.\n", sign(), "\n__Solution__: Run"),
        ("# App #\n", sign(), "\n### Use the wrapper ###\n"),
        ("App\n===\n", bullet(heading="## Data"), "\nData\n----\n"),
        ("App\n===\n", sign(), "wrapper <!-- markdownlint-disable-line MD003 -->\n"),
        ("# App\n", bullet(heading="#### Data:"), "\n## Data\n"),
        ("# App\n\n## Use the wrapper\n", sign(), "\n### Use the wrapper (a1)\n"),
        ("# App\n", sign(title="Mind it!"), "\n### Mind it\n"),
        ("# App\n", sign(solution="One\nTwo"), "**: One\nTwo\n**Origin**"),
        ("# App\n", bullet(solution="Use `a: `"), "`a: ` <!-- markdownlint-disable-line MD038"),
    ],
)
def test_our_lines_are_as_linters_want_them_in_that_file(original, added, expected):
    text = add(original, added)
    assert expected in text
    assert render(marked_signs(text)[added.id]) == render(added)
    assert remove(text, added.id) == original


def test_a_title_has_the_signs_id_only_while_another_is_the_same():
    both = add("# App\n", sign("a1"), sign("a2"))
    assert "### Use the wrapper (a2)\n" in both
    assert remove(both, "a1") == add("# App\n", sign("a2"))


def test_a_mark_without_its_text_is_no_sign():
    text = add("## Signs\n", sign()).replace(render(sign()) + "\n", "") + "\n## Next\nText\n"
    assert not has_sign(text, "a1")
    assert remove(text, "a1").endswith("\n## Next\nText\n")


def test_a_mark_in_a_code_example_is_no_sign():
    text = f"```\n{add('', sign())}```\n"
    assert not has_sign(text, "a1")
    assert remove(text, "a1") == text


def test_a_heading_is_found_however_its_accents_and_spaces_were_saved():
    text = add("## Cafe\u0301\xa0menu\n", bullet("b1", heading="## Café menu"))
    assert text.count("## ") == 1
