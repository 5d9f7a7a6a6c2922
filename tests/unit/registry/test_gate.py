"""Seeded simulations through the real gate. Examples within a group are strongly correlated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from footfall.config.params import GateConfig
from footfall.registry.gate import Contender, Gate
from footfall.registry.history import Event, History
from footfall.tasks.base import Scores

GROUPS, ROWS = 14, 20
LUCK, NOISE = 0.1, 0.05  # of a model on a group, and on an example
STANDARD_ERROR = np.sqrt(2 * (LUCK**2 + NOISE**2 / ROWS) / GROUPS)
GATE = Gate("ade", higher_is_better=False, rules=GateConfig())
NAMES = [f"hall@{n}" for n in range(GROUPS)]


def entrant(name, values, groups=GROUPS):
    rows = np.arange(len(values))
    scene = pd.Categorical.from_codes((rows % ROWS < 4).astype(int), ["hall", "stairs"])
    table = pd.DataFrame({"ade": values, "group": rows * groups // len(rows), "scene": scene})
    return Contender(name, Scores(table, ("scene",)))


def errors(random, mean=1.0):
    return mean + np.repeat(random.normal(0, LUCK, GROUPS), ROWS) + random.normal(0, NOISE, GROUPS * ROWS)


BASELINE = entrant("constant velocity", np.full(GROUPS * ROWS, 2.0))


def test_equal_models_win_at_most_one_in_twenty_months_on_one_holdout():
    random, series, fooled = np.random.default_rng(0), 150, 0
    for _ in range(series):
        champion, past = entrant("v1", errors(random)), History()
        for night in range(30):
            attempt, sketch = past.attempt(NAMES)
            verdict = GATE.judge(entrant("v2", errors(random)), BASELINE, champion, attempt)
            past.events.append(
                Event(action="rejected", version=night, reason="", attempt=attempt, holdout=sketch)
            )
            if verdict.promote:
                fooled += 1
                break
    assert fooled <= 0.05 * series


def test_a_gain_of_four_standard_errors_is_promoted_nine_times_in_ten():
    random, better = np.random.default_rng(1), 1 - GateConfig().margin - 4 * STANDARD_ERROR
    verdicts = [
        GATE.judge(entrant("v2", errors(random, better)), BASELINE, entrant("v1", errors(random)), 1)
        for _ in range(200)
    ]
    assert np.mean([verdict.promote for verdict in verdicts]) >= 0.9


def test_groups_of_very_unequal_size_do_not_raise_the_false_promotions():
    random, gate = np.random.default_rng(3), Gate("ade", False, GateConfig(margin=0))
    group = np.repeat(np.arange(12), [1, 2, 4, 9, 12, 30, 40, 120, 150, 300, 900, 1500])

    def scored(mean):
        values = mean + random.normal(0, LUCK, 12)[group] + random.normal(0, 3 * LUCK, len(group))
        return Contender("v", Scores(pd.DataFrame({"ade": values, "group": group})))

    promoted = [gate.judge(scored(1), scored(9), scored(1), 1).promote for _ in range(600)]
    assert np.mean(promoted) <= 0.035  # The first attempt may spend 0.025.


def test_better_overall_but_clearly_worse_on_a_slice_is_kept_out():
    random = np.random.default_rng(2)
    challenger = errors(random, 0.5) + 0.8 * (np.arange(GROUPS * ROWS) % ROWS < 4)
    verdict = GATE.judge(entrant("v4", challenger), BASELINE, entrant("v3", errors(random)), 1)
    assert not verdict.promote
    assert "lower overall" in verdict.reason
    assert "higher on the slice 'scene: stairs'" in verdict.reason


@pytest.mark.parametrize("attempt", [1, 5])
def test_the_interval_is_scipys_at_the_level_that_the_attempt_may_spend(attempt):
    random = np.random.default_rng(4)
    new, old = errors(random, 0.95), errors(random)
    verdict = GATE.judge(entrant("v4", new), BASELINE, entrant("v3", old), attempt)
    paired = stats.ttest_rel(
        *(v.reshape(GROUPS, ROWS).mean(1) / old.mean() for v in (old, new)), alternative="greater"
    )
    low = paired.confidence_interval(1 - 0.05 / (attempt * (attempt + 1))).low
    assert verdict.figures["low"] == pytest.approx(low)


def test_a_verdict_is_one_readable_sentence():
    new = np.repeat(0.988 + 0.035 * (-1) ** np.arange(GROUPS), ROWS)
    verdict = GATE.judge(entrant("v4", new), BASELINE, entrant("v3", np.ones_like(new)), 1)
    assert (
        verdict.reason
        == "Kept v3: v4's ade is 1.2% lower, but the interval (-0.9% to 3.3%) includes no gain; 14 groups."
    )


def test_where_higher_is_better_the_signs_turn():
    gate = Gate("ade", True, GateConfig())
    low = entrant("v1", np.full(280, 3.0))
    high = entrant("v2", np.full(280, 4.0))
    assert gate.judge(high, BASELINE, low, 1).promote
    assert not gate.judge(low, BASELINE, high, 1).promote


@pytest.mark.parametrize(
    ("challenger", "champion", "reason"),
    [
        (
            entrant("v2", np.full(280, 0.1), groups=4),
            entrant("v1", np.ones(280), groups=4),
            "not enough evidence",
        ),
        (entrant("v2", np.full(280, 2.0)), None, "does not beat constant velocity"),
        (entrant("v2", np.r_[np.nan, np.ones(279)]), None, "not finite"),
    ],
)
def test_a_challenger_that_is_not_tested_spends_no_alpha(challenger, champion, reason):
    verdict = GATE.judge(challenger, BASELINE, champion, 1)
    assert (verdict.promote, verdict.tested) == (False, False)
    assert reason in verdict.reason


@pytest.mark.parametrize("size", [10, 5000])
def test_attempts_start_again_once_half_the_holdout_is_new(size):
    def holdout(count):
        return [f"hall@{n}" for n in range(count)]

    past = History()
    for count, expected in [(size, 1), (size, 2), (size * 3 // 2, 3), (size * 5 // 2, 1), (size * 3, 2)]:
        attempt, sketch = past.attempt(holdout(count))
        assert attempt == expected
        past.events.append(Event(action="rejected", version=1, reason="", attempt=attempt, holdout=sketch))
