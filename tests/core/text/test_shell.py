import pytest
from hypothesis import given
from hypothesis import strategies as st

from signkeeper.core.text.shell import MAX_COMMAND_LENGTH, parse


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("", []),
        ("make  test 2>&1", [(";", "make", "test")]),
        ("a && b 2>&1 | c || d; e", [(";", "a"), ("&&", "b"), ("|", "c"), ("||", "d"), (";", "e")]),
        ("a\n# why\nb \\\n  -x", [(";", "a"), (";", "b", "-x")]),
        ("""say 'a | b' "c \\"d\\"" e\\ f ''""", [(";", "say", "a | b", 'c "d"', "e f", "")]),
        ("cat <<'EOF' > f\nrm -r x\nEOF\nrun f", [(";", "cat"), (";", "run", "f")]),
        ("for f in a b; do lint $f; done", [(";", "lint", "$f")]),
        ("(cd web && yarn)", [(";", "cd", "web"), ("&&", "yarn")]),
        ("up && bash -lc 'a | b'", [(";", "up"), ("&&", "a"), ("|", "b")]),
        ("export A=1 && go", [(";", "export", "A=1"), ("&&", "go")]),
        pytest.param("x" * (MAX_COMMAND_LENGTH + 1), [], id="too long"),
        pytest.param("a|" * 9900, [], id="too many pipes"),
        pytest.param("a|" * 500 + "a", [(";", "a")] + [("|", "a")] * 500, id="many pipes"),
        ("é=1 写 'ü ü' | b", [(";", "é=1", "写", "ü ü"), ("|", "b")]),
        ("cat <<終\nrm x\n終\nb", [(";", "cat"), (";", "b")]),
    ],
)
def test_a_line_is_split_into_its_commands(command, expected):
    assert [(segment.operator, *segment.words) for segment in parse(command)] == expected


@pytest.mark.parametrize("code", [0xE0001, 0xF0001, 0x10FFFD])
def test_a_high_character_after_a_brace_is_part_of_the_word(code):
    [segment] = parse(f"foo {{{chr(code)},x}}")
    assert segment.words == ("foo", f"{{{chr(code)},x}}")


def test_variables_quotes_and_redirections_are_kept_apart_from_the_words():
    (segment,) = parse("MODE='a b' ./bin/tool \"x\" >> out.log 2>/dev/null")
    assert segment.program == "tool"
    assert segment.env == ("MODE=a b",)
    assert segment.raw == ("./bin/tool", '"x"')
    assert segment.writes == ("out.log",)
    assert segment.silenced


def test_a_substitution_comes_before_the_command_that_holds_it():
    segments = parse('up && show "$(pick -1)"')
    assert [(segment.program, segment.nested, segment.operator) for segment in segments] == [
        ("up", False, ";"),
        ("pick", True, ";"),
        ("show", False, "&&"),
    ]


@given(st.text(alphabet="ab =$()`'\"\\|&;<>\n{}#\udcb2", max_size=40))
def test_any_text_gives_whole_segments(command):
    assert all(len(segment.words) == len(segment.raw) > 0 for segment in parse(command))
