"""Whether a difference between settings is more than the difference between seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from gptcore.training import Curves

# Student's t that 5% of values lie beyond, either way, for 1 to 8 degrees of freedom.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306)


@dataclass(frozen=True)
class Group:
    """The finished runs of one setting."""

    name: str
    runs: tuple[Curves, ...]

    @property
    def losses(self) -> list[float]:
        return [run.final_loss or 0.0 for run in self.runs if not run.diverged]

    @property
    def diverged(self) -> int:
        return len(self.runs) - len(self.losses)

    @property
    def mean(self) -> float:
        return fmean(self.losses) if self.losses else math.nan

    @property
    def spread(self) -> float:
        return stdev(self.losses) if len(self.losses) > 1 else 0.0


def seed_noise(a: Group, b: Group) -> float:
    """The gap in means that seeds alone exceed one time in twenty: a two-sample t-test."""
    n, m = len(a.losses), len(b.losses)
    pooled = ((n - 1) * a.spread**2 + (m - 1) * b.spread**2) / (n + m - 2)
    return _T[min(n + m - 2, len(_T)) - 1] * math.sqrt(pooled * (1 / n + 1 / m))


def compare(groups: Sequence[Group]) -> str:
    failed = [group for group in groups if group.diverged]
    where = failed[0].name if len(failed) == 1 else f"{len(failed)} settings"
    count = sum(group.diverged for group in failed)
    diverged = f" {count} run{'s' * (count > 1)} diverged, with {where}." * bool(failed)
    if not (ranked := sorted((g for g in groups if g.losses), key=lambda group: group.mean)):
        return diverged.strip()
    best, *others = ranked
    finding = f"The loss is lowest with {best.name} ({best.mean:.3f})"
    if not others:
        return f"With {best.name} the loss is {best.mean:.3f}.{diverged}"
    if any(len(group.losses) < 2 for group in ranked[:2]):
        return f"{finding}, but one seed cannot tell that from seed noise.{diverged}"
    close = [g for g in others if g.mean - best.mean <= seed_noise(best, g)]
    if len(close) == len(others):
        return f"{finding}, but no setting differs from it by more than seed noise.{diverged}"
    if close:
        who = close[0].name if len(close) == 1 else f"{len(close)} other settings"
        worst = [group for group in others if group not in close][-1]
        worse = f" With {worst.name} it is clearly higher ({worst.mean:.3f})."
        return f"{finding}, within seed noise of the loss with {who}.{worse}{diverged}"
    gap, noise = others[0].mean - best.mean, seed_noise(best, others[0])
    return f"{finding}: {gap:.3f} under the next, more than seed noise ({noise:.3f}).{diverged}"
