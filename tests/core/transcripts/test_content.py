import pytest

from signkeeper.core.transcripts.content import clean_output


@pytest.mark.parametrize("gap", ["\n", " "])
def test_the_cut_in_a_long_output_leaves_no_half_of_a_secret(gap):
    secret = "ghp_" + "a1B2" * 9
    assert set(clean_output(gap.join([secret] * 500)).split()) == {secret, "…"}
