import pytest

from signkeeper.core.judges.failures.signature import signature
from tests.support.sessions import history, ran, session

NO_MODULE = 'Traceback (most recent call last):\n File "a"\nModuleNotFoundError: No module named '


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("gh pr diff 3 -s", "unknown flag: -s"), ("gh pr diff 41 -s", "unknown flag: -s"), True),
        (("gh pr diff -s", "unknown flag: -s"), ("gh pr diff -t", "unknown flag: -t"), False),
        (("gh pr diff -s", "unknown flag: -s"), ("gh pr view -s", "unknown flag: -s"), False),
        (("tox", "sh: 1: tox: not found"), ("cd a && tox | tail", "sh: 2: tox: not found"), True),
        (("git show 3fa9c01d", "bad 3fa9c01d"), ("git show 0b77e1aa", "bad 0b77e1aa"), True),
        (("python3 a", NO_MODULE + "'yaml'"), ("python3 a", NO_MODULE + "'PIL'"), False),
        (("./run.sh a", ""), ("./run.sh b", ""), False),
    ],
)
def test_only_the_same_mistake_has_the_same_signature(one, other, same):
    first, second = history(session(ran(*one, code=2), ran(*other, code=2))).failures
    assert (signature(first) == signature(second)) == same
