import random

from engine.inference.lookahead import BatchCosts, Lookahead

TEXT = list(range(100, 160))


def fed(tokens, costs=None):
    lookahead = Lookahead([*TEXT, 1, 2], costs or BatchCosts())
    for token in tokens:
        lookahead.add(token)
    return lookahead


def test_a_long_match_is_carried_on_and_a_short_one_is_not():
    assert fed(TEXT[10:18]).propose(99)[:3] == TEXT[18:21]
    assert fed(TEXT[10:12]).propose(99) == fed([5, 6, 7]).propose(99) == fed(TEXT[10:18]).propose(0) == []


def test_it_backs_off_where_copies_keep_breaking_off():
    starts = random.Random(0).sample(range(0, 50, 5), 10)
    broken = [token for at in starts for token in (*TEXT[at : at + 5], 1000 + at)]
    assert fed(TEXT[52:57]).propose(99) and not fed([*broken, *TEXT[52:57]]).propose(99)


def test_it_follows_what_a_batch_costs_on_this_device():
    slow, quick = BatchCosts(), BatchCosts()
    for costs, seconds in ((slow, 1.0), (quick, 0.0)):
        costs.note(1, 1.0)
        for size in (2, 4, 8, 16) * 20:
            costs.note(size, 1 + seconds * (size - 1))
    assert [len(fed(TEXT[10:18], each).propose(99)) for each in (slow, quick)] == [0, 15]
    for _ in range(20):
        slow.fade()
    assert fed(TEXT[10:18], slow).propose(99)
