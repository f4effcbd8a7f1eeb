import pytest

from tests.support.running import Clock, daemon, failed_wrapper, until, work


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def ctx(repo, telegram, clock):
    """A running daemon whose one card has arrived."""
    work(repo, failed_wrapper(), sessions=3)
    async with daemon(telegram.config(), clock) as running:
        await until(lambda: telegram.cards)
        yield running


@pytest.fixture
def card(ctx, telegram):
    return telegram.messages[0]


@pytest.fixture
def answer(telegram):
    """Type something, and get the first message that comes of it."""

    async def answered(text, **how):
        before = len(telegram.messages)
        telegram.type(text, **how)
        return (await until(lambda: telegram.messages[before:]))[0]

    return answered
