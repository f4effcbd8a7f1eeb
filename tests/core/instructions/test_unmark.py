"""Taking the marks out of a file."""

import pytest

from signkeeper.core.domain.sign import Layout, Sign
from signkeeper.core.instructions import editor
from signkeeper.core.instructions.signs import read_signs
from signkeeper.core.instructions.unmark import has_as_plain_text, without_marks
from tests.support.signs import bullet, learning, sign

MARK, END = "<!-- sign:a1 -->", "<!-- /signs -->"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"# A\n\n<!-- signs -->\n## S\n\n{MARK}\n### T\n", "# A\n\n## S\n\n### T\n"),
        (f"- mine\n{MARK}\n- ours\n", "- mine\n- ours\n"),
        (f"Text.\n\n{MARK}\n\n- ours\n", "Text.\n\n- ours\n"),
        (f"- ours\n{END}\nText.\n", "- ours\n\nText.\n"),
        (f"- ours\n{END}\n\n    code\n", "- ours\n\n<!-- -->\n\n    code\n"),
        (f"Text.\n{MARK}\n---\n", "Text.\n\n---\n"),
        (f"\ufeff<!-- signs:file -->\r\n\r\n# A\r\n{MARK}\r\nB\r\n", "\ufeff# A\r\n\r\nB\r\n"),
        (f"- ours\n{END}\n", "- ours\n"),
        (f"```\n{MARK}\n```\n\n\n<!-- mine -->\n`{MARK}`  \n\n", None),
        ("", None),
    ],
)
def test_only_the_marks_go_and_no_text_runs_together(before, after):
    assert without_marks(before) == (before if after is None else after)


@pytest.mark.parametrize("start", ["# App\n", "# App\n\n## Signs\nText.\n\n## End\nNo newline"])
def test_the_rules_of_every_layout_stay(start):
    marked = editor.add(start, sign(), bullet(heading="## Tests"), learning())
    text = without_marks(marked)
    assert "<!--" not in text and "\n\n\n" not in text
    kept = [line for line in marked.splitlines() if line and not line.startswith("<!--")]
    assert [line for line in text.splitlines() if line] == kept
    assert not any(found.id for found in read_signs(text))


@pytest.mark.parametrize("layout", Layout)
def test_a_rule_is_found_as_plain_text_only_whole_and_unmarked(layout):
    rule = "Use `snake_case` names.\nKeep them *short*."
    ours = Sign(id="a1", title="Names", problem="Mixed.", solution=rule, origin="", layout=layout)
    marked = editor.add("# App\n", ours)
    plain = without_marks(marked)
    texts = plain, marked, plain.replace("Use", "Never use"), "# App\n"
    assert [has_as_plain_text(text, ours) for text in texts] == [True, False, False, False]
