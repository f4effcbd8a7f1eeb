import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signkeeper.core.text.json_edit import append, parse, remove

KEYS, ITEM = ("hooks", "Before"), {"run": 'a "b" // c'}


@pytest.mark.parametrize(
    "text",
    [
        "{}\n",
        '{"a":1}',
        '\ufeff{\r\n\t"é": "\\u00e9 /* x */",\r\n\t"n": 1.50\r\n}',
        '{\n  // mine\n  "a": [1, {"hooks": 2}] // last\n}\n',
        '{\n  "hooks": {\n    "After": []\n  },\n  "z": null /* , */\n}\n',
        '{"hooks": {"Before": [{"run": "x"}  ]}}',
        '{"hooks": {"Before": [\n// none yet\n]}}',
        '{"hooks": 1, "hooks": {"Before": [1]}}',
    ],
)
def test_an_item_is_added_last_and_removed_to_the_byte(text):
    before = parse(text)
    own = before.get("hooks", {}).get("Before", [])
    added = append(text, KEYS, ITEM)
    assert parse(added) == before | {"hooks": before.get("hooks", {}) | {"Before": [*own, ITEM]}}
    assert remove(added, (*KEYS, len(own))) == text


@settings(max_examples=40)
@given(
    st.lists(st.text(' ,"[]/*\\a', max_size=4), min_size=2, max_size=4),
    st.sampled_from(["", " ", "\n", " // a, b\n", "/* , */"]),
    st.integers(0, 3),
)
def test_removing_any_item_keeps_the_others_and_the_comments(items, gap, index):
    index %= len(items)
    text = "[" + gap + f"{gap},{gap}".join(map(json.dumps, items)) + gap + "]"
    removed = remove(text, [index])
    assert parse(removed) == items[:index] + items[index + 1 :]
    assert not gap.strip() or removed.count(gap.strip()) == text.count(gap.strip())
