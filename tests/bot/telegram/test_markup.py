import pytest

from signkeeper.bot.telegram.markup import html
from signkeeper.bot.views.text import Span, bold, line, with_code


@pytest.mark.parametrize(
    ("row", "markup"),
    [
        (line("a_b *c [d <e> & `f"), "a_b *c [d &lt;e&gt; &amp; `f"),
        (with_code("Run `a <b>` once"), "Run <code>a &lt;b&gt;</code> once"),
        (with_code("Run `a` or `b"), "Run <code>a</code> or `b"),
        (with_code("**Never** run ``a `b` c``"), "Never run <code>a `b` c</code>"),
        (
            with_code("Skip **/*.ts, *.js, a*b*c and __init__"),
            "Skip **/*.ts, *.js, a*b*c and __init__",
        ),
        (with_code("See [this](https://a.example)"), "See this (<code>https://a.example</code>)"),
        (with_code("now /approve_3 a/b"), "now <code>/approve_3</code> a/b"),
        (line(bold("app · web/CLAUDE.md")), "<b>app · </b><code>web/CLAUDE.md</code>"),
        (line(Span("see a.md", "block")), "<pre>see a.md</pre>"),
        (line("x\udcb2"), "x?"),
    ],
)
def test_text_stays_text(row, markup):
    assert html([row]) == markup


@pytest.mark.parametrize(("piece", "fitting"), [("&amp;", 4095), ("😀", 2047)])
def test_a_long_message_is_cut_between_characters(piece, fitting):
    text = piece.replace("&amp;", "&") * 5000
    assert html([line(bold(text)), line("more")]) == f"<b>{piece * fitting}</b>…"


def test_code_that_was_cut_short_is_still_code():
    assert [tuple(span) for span in with_code("Run `make te…")] == [
        ("Run ", ""),
        ("make te…", "code"),
    ]
