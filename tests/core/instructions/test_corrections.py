import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signkeeper.core.domain.errors import Conflict
from signkeeper.core.instructions.corrections import can_make, correction_for, is_made, make

LIST = "# App\n\n- one\n- two\n- three\n- four\n\nThe end.\n"


def at(text, start, *new, length=1):
    return correction_for(text, range(start, start + length), new, "")


@settings(max_examples=40)
@given(
    lines=st.lists(st.sampled_from(["- a", "- a", "- b", "", "text", "é"]), min_size=2, max_size=9),
    ends=st.lists(st.sampled_from(["\n", "\r\n"]), min_size=9, max_size=9),
    final=st.booleans(),
    bom=st.sampled_from(["", "\ufeff"]),
    new=st.sampled_from([(), ("- new",)]),
    data=st.data(),
)
def test_a_correction_is_made_once_and_undone_to_the_byte(lines, ends, final, bom, new, data):
    lines = ["# Title", *lines[:-1], "last"]
    text = bom + "".join(line + end for line, end in zip(lines, [*ends, "\n"], strict=False))
    text = text if final else text.rstrip("\r\n")
    start = data.draw(st.sampled_from([n for n, line in enumerate(lines) if line]))
    correction = at(text, start, *new)

    made = make(text, correction)

    assert made.removeprefix(bom).splitlines() == [*lines[:start], *new, *lines[start + 1 :]]
    assert is_made(made, correction) and not is_made(text, correction)
    assert make(made, correction) == made
    assert make(made, correction.reversed()) == text


@pytest.mark.parametrize("made_in", [(0, 1, 2), (2, 0, 1)])
@pytest.mark.parametrize("undone_in", [(0, 1, 2), (1, 0, 2), (2, 1, 0), (1, 2, 0)])
def test_neighbouring_removals_are_undone_in_any_order(made_in, undone_in):
    removals, text = [at(LIST, line) for line in (2, 3, 4)], LIST
    for index in made_in:
        text = make(text, removals[index])
    assert text == "# App\n\n- four\n\nThe end.\n"
    for index in undone_in:
        text = make(text, removals[index].reversed())
    assert text == LIST


def test_the_line_is_found_after_other_edits_and_with_other_line_ends():
    moved = ("Intro.\n\n" + LIST + "More.\n").replace("\n", "\r\n")
    assert make(moved, at(LIST, 3, "- 2")) == moved.replace("two", "2")
    removal = at(LIST, 3)
    assert make(make(moved, removal), removal.reversed()) == moved


@pytest.mark.parametrize("new", [(), ("- 3",)])
def test_a_line_that_was_reworded_is_left_alone(new):
    correction, reworded = at(LIST, 4, *new), LIST.replace("three", "threes")
    assert not (can_make(reworded, correction) or is_made(reworded, correction))
    with pytest.raises(Conflict, match="line 5 has been changed"):
        make(reworded, correction)


def test_the_other_copy_is_not_removed_in_place_of_one_that_is_gone():
    text = "# A\n\n- same\n" + "".join(f"- {n}\n" for n in range(20)) + "- same\n- z\n"
    removal = at(text, 23)
    assert make(make(text, removal) + "- more\n", removal).count("- same") == 1


def test_one_of_two_adjacent_copies_is_removed_once_after_other_edits():
    text = "# A\n\n- first\n- same\n- same\n- last\n"
    removal = at(text, 4)
    made = make(text.replace("first", "1st"), removal)
    assert made == make(made, removal) == "# A\n\n- 1st\n- same\n- last\n"
