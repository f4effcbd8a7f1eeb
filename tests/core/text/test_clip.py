from signkeeper.core.text.clip import clip_error


def test_a_long_error_loses_its_paths_before_its_cause_and_ends_with_a_whole_word():
    assert (
        clip_error(f"open {'deep/' * 20}a.txt: no such file", 45)
        == "open …/deep/a.txt: no such file"
    )
    assert clip_error("cannot open " * 9, 30) == "cannot open cannot open …"
