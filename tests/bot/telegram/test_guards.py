from signkeeper.core.guards.enforce import guards_in_force
from tests.support.running import until


async def test_enforce_shows_the_trial_and_only_a_second_tap_switches_it_on(
    ctx, telegram, card, answer
):
    assert "Approve it first" in (await answer("/enforce 1")).text
    assert "at a terminal" in (await answer("/enforce CLAUDE.md:7")).text
    telegram.tap(card, "Approve")
    await until(lambda: card.button("Enforce"))
    telegram.tap(card, "Enforce")
    plan = await until(lambda: next((m for m in telegram.messages if m.button("Switch")), None))
    assert "It denies wrap pnpm" in plan.text
    assert "would have stopped 3 calls that failed, and 0 that worked" in plan.text
    assert "would have stopped" in (await answer("/enforce 1 7")).text  # another wording's key
    assert not await guards_in_force(ctx)

    reply = await answer(plan.text.splitlines()[-1])
    assert "is on" in reply.text
    assert "Claude Code: The hook is not installed" in reply.text
    await until(lambda: "Enforced by a guard" in card.text)
    telegram.tap(card, "Lift")
    await until(lambda: card.button("Enforce"))
    assert not await guards_in_force(ctx)

    telegram.tap(plan, "Switch")
    await until(lambda: card.button("Lift"))
    telegram.tap(card, "Undo")
    await until(lambda: "Undone" in card.text)
    assert not await guards_in_force(ctx)
