"""Whether a challenger has been shown to be better. Statistics only: promotion.py fetches the scores."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from footfall.config.params import GateConfig
from footfall.tasks.base import Scores


class Contender(NamedTuple):
    name: str  # such as "v4"
    scores: Scores


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str
    figures: dict[str, float] = field(default_factory=dict)
    tested: bool = False  # whether this attempt spent its share of alpha


class Gain(NamedTuple):
    """The mean of paired differences, one a group, as a share of the champion's score."""

    mean: float
    error: float  # its standard error
    freedom: float  # degrees
    groups: int


@dataclass(frozen=True)
class Gate:
    metric: str
    higher_is_better: bool
    rules: GateConfig

    def judge(
        self, challenger: Contender, baseline: Contender, champion: Contender | None, attempt: int
    ) -> Verdict:
        """All three were scored on the same rows. `attempt` counts the tests on this holdout, from 1."""
        kept = f"Kept {champion.name}" if champion else "No champion yet"
        new = challenger.name
        if not np.isfinite(self._values(challenger)).all():
            return Verdict(False, f"{kept}: some of {new}'s scores are not finite.")
        own, trivial = self._values(challenger).mean(), self._values(baseline).mean()
        figures = {"challenger": own, "baseline": trivial}
        if self._sign * (own - trivial) <= 0:
            reason = f"{new}'s {self.metric} of {own:.4g} does not beat {baseline.name} ({trivial:.4g})"
            return Verdict(False, f"{kept}: {reason}.", figures)
        if champion is None:
            reason = f"its {self.metric} of {own:.4g} beats {baseline.name} ({trivial:.4g})"
            return Verdict(True, f"Promoted {new}: {reason}, and it has no champion to beat.", figures)

        gain, error, freedom, groups = self._gain(challenger.scores, champion.scores)
        margin = self.rules.margin
        figures |= {"champion": self._values(champion).mean(), "groups": groups}
        if groups < self.rules.min_groups:
            reason = (
                f"only {groups} of the {self.rules.min_groups} holdout groups needed are new to both models"
            )
            return Verdict(False, f"{kept}: not enough evidence; {reason}. Add more data.", figures)

        level = self.rules.alpha / (attempt * (attempt + 1))  # These sum to alpha over all attempts.
        reach = stdtrit(freedom, 1 - level) * error
        low, high = gain - reach, gain + reach
        figures |= {"gain": gain, "low": low, "high": high, "attempt": attempt, "level": level}
        change = f"{new}'s {self.metric} is {self._describe_gain(gain)}"
        interval = f"the interval ({low:.1%} to {high:.1%})"
        if gain <= 0:
            reason = f"{kept}: {change}" + (f", and {interval} includes no gain" if high > 0 else "")
        elif low <= margin:
            short = "includes no gain" if low <= 0 else f"does not clear the {margin:.1%} margin"
            reason = f"{kept}: {change}, but {interval} {short}"
        elif harmed := self._harmed(challenger.scores, champion.scores):
            reason = (
                f"{kept}: {change} overall, but {self._describe_gain(harmed[1])} on the slice '{harmed[0]}'"
            )
        else:
            reason = f"Promoted {new} over {champion.name}: {change}, and {interval} clears the {margin:.1%} margin"
            return Verdict(True, f"{reason}; {groups} groups.", figures, tested=True)
        return Verdict(False, f"{reason}; {groups} groups.", figures, tested=True)

    @property
    def _sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def _values(self, entrant: Contender) -> np.ndarray:
        return np.asarray(entrant.scores.table[self.metric], dtype=float)

    def _describe_gain(self, gain: float) -> str:
        if gain == 0:
            return "the same"
        return f"{abs(gain):.1%} {'higher' if gain * self._sign > 0 else 'lower'}"

    def _gain(self, challenger: Scores, champion: Scores) -> Gain:
        """Rows within a group are alike, so the group is the unit.

        Groups weigh the same, except that those below the median size count by their size: a group of three
        examples is mostly noise. With equal sizes this is the paired t-test.
        """
        new, old = (s.table.groupby("group", observed=True)[self.metric] for s in (challenger, champion))
        size = new.size().to_numpy()
        weight = np.minimum(size, np.median(size)) / np.minimum(size, np.median(size)).sum()
        gains = self._sign * (new.mean() - old.mean()).to_numpy() / (abs(weight @ old.mean().to_numpy()) or 1)
        mean = weight @ gains
        variance = (weight**2 * (gains - mean) ** 2 / np.maximum(1 - weight, 1e-12)).sum()
        return Gain(mean, np.sqrt(variance), 1 / (weight @ weight) - 1, len(size))

    def _harmed(self, challenger: Scores, champion: Scores) -> tuple[str, float] | None:
        """A slice on which the challenger is worse by more than the margin, and its gain there.

        Holm's procedure rejects something exactly when its first step does, so that step decides.
        """
        before, tests = champion.by_slice(), []
        for name, scores in challenger.by_slice().items():
            if (gain := self._gain(scores, before[name])).groups >= 2:
                t = (gain.mean + self.rules.margin) / max(gain.error, 1e-12)
                tests.append((stdtr(gain.freedom, t), name, gain.mean))
        return min(tests)[1:] if tests and min(tests)[0] <= self.rules.alpha / len(tests) else None
