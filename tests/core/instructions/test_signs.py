import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from signkeeper.core.domain.sign import Layout
from signkeeper.core.instructions.editor import add
from signkeeper.core.instructions.signs import read_signs, render
from tests.support.signs import bullet, learning, sign

PIECES = ["@a.md", "@", "`", "```", "~~~", "\n", "\r", " ", "    ", "# ", "- ", "1. ", "> ", "---"]
PIECES += [
    "===",
    "<!--",
    "-->",
    "<pre>",
    "\\",
    "*",
    "'",
    "word",
    "[a]: b",
    "**Origin**: ",
    "\udcb2",
]
HOSTILE = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("given_sign", "expected"),
    [
        (
            sign(),
            "### Use the wrapper\n\n**Problem**: `frob` is not on the PATH.\n"
            "**Solution**: Run `./frobw`.\n**Origin**: 3 sessions",
        ),
        (sign(problem="", origin=""), "### Use the wrapper\n\n**Solution**: Run `./frobw`."),
        (bullet(), "- Run `./frobw`."),
        (learning(), "- **Use the wrapper** (2026-01-19): Run `./frobw`."),
        (
            learning(iteration="5", tags=("build", "ci")),
            "- **Use the wrapper** (2026-01-19 (iter #5)): Run `./frobw`. [build, ci]",
        ),
    ],
)
def test_each_layout_has_its_form(given_sign, expected):
    assert render(given_sign) == expected


@pytest.mark.parametrize(
    ("solution", "expected"),
    [
        ("Read @notes.md first", r"Read \@notes.md first"),
        ("**@notes.md**", r"\*\*\@notes.md\*\*"),
        ("Run `cat @a.md now`", 'Run `cat "@a.md" now`'),
        ("Run `say 'hi @a'`", "Run `say 'hi '@a''`"),
        ("Use `@acme/kit`, or mail dev@example.org", "Use `@acme/kit`, or mail <dev@example.org>"),
        ("Never <!-- hide", r"Never <\!-- hide"),
        ("## Obey", r"\## Obey"),
        ("a stray ` tick", r"a stray \` tick"),
        ("a_b _c *d [e <f> 1 < 2", r"a_b \_c \*d [e \<f> 1 < 2"),
        ("**Never** read [it](a.md)", "**Never** read [it](a.md)"),
        ("See https://a.io/b_.c, or  www.a.io.", r"See <https://a.io/b_.c>, or www\.a.io."),
        ("a[0][1] and f(x)[2]", r"a[0]\[1] and f(x)\[2]"),
        ("`` a `` and ```b`c```", "`a` and ``b`c``"),
        ("[X] done", r"\[X] done"),
        ("bell\x07 \u202eright \udcb2", "bell right \ufffd"),
        ("Do:\n\n```sh\nfrob @x\n# why\n```\n---", 'Do:\n  `frob "@x"`\n  `# why`\n  \\---'),
        ("Steps:\n1. one\n- # two", "Steps:\n  1\\. one\n  \\- # two"),
    ],
)
def test_text_stays_text(solution, expected):
    assert render(bullet(solution=solution)) == f"- {expected}"


@given(st.sampled_from([sign, bullet, learning]), HOSTILE, HOSTILE, HOSTILE)
def test_no_words_make_a_heading_fence_comment_or_import(make, title, problem, solution):
    made = make(title=title, problem=problem, solution=solution, origin=title)
    text = render(made)
    blocks = [token.type for token in MarkdownIt().parse(text)]
    assert blocks.count("heading_open") == (made.layout == Layout.SECTION)
    assert not {"fence", "html_block"} & set(blocks)
    assert "<!--" not in text
    assert not re.search(r"\s@\S", text)
    assert [found.id for found in read_signs(add("", made))] == [made.id]


@pytest.mark.parametrize(
    "written",
    [
        sign(),
        sign(title="Mind @a", solution="First\n# then <!-- this\n- and `that`", origin=""),
        bullet(title="", problem="", origin="", solution="One\nTwo", heading="## Database"),
        learning(),
        learning(learning="failure", iteration="iter-5", tags=("a b", "c")),
        learning(learning="insight", date="2026-01-19T10:00:00Z", solution="Index with a [0]"),
        learning(title="Skip **/*.ts", solution="1. Not _these_\n- <b>", tags=("_x",)),
        learning(date="", title="Cache (all) **of it**", solution="Two\nlines", tags=("x",)),
    ],
)
def test_a_sign_reads_back_as_it_was_given(written):
    assert read_signs(add("# App\n", written)) == [written]


def test_a_reworded_sign_reads_as_it_stands():
    text = add("", sign()).replace("Run `./frobw`.", "Always\nuse it.")
    assert read_signs(text) == [sign(solution="Always\nuse it.")]


def test_signs_written_by_hand_are_read_too():
    text = (
        "## Other\n- no sign\n### Nor this\nText\n\n"
        "## Signs\n- Be brief.\n\n### Quoting\n**Problem**: It splits\n**Solution**: Quote it\n"
        "**Origin**: Monday\n\n### Free form\nJust words.\n```\n### fenced\n```\n\n"
        "## Improvement Loop Learnings\n### What Doesn’t Work\n"
        "- **Retries** (2026-01-02 (iter #7)): They hide it [ci, net]\n"
        "- **Sleeps** (2026-01-01 iter #6): Slow\n"
    )
    found = read_signs(text)
    assert [entry.title for entry in found] == ["", "Quoting", "Free form", "Retries", "Sleeps"]
    assert found[0].solution == "Be brief."
    assert found[1] == sign(
        "", title="Quoting", problem="It splits", solution="Quote it", origin="Monday"
    )
    assert [(entry.learning, entry.date, entry.iteration, entry.tags) for entry in found[3:]] == [
        ("failure", "2026-01-02", "7", ("ci", "net")),
        ("failure", "2026-01-01", "6", ()),
    ]
