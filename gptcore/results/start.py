"""An untrained model's loss, beside a uniform guess."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gptcore.results.verdict import CheckResult, Verdict

# Default weights give logits a spread near 0.6, worth about +0.17; small batches add noise.
TOLERANCE = 1.0


@dataclass(frozen=True, repr=False, eq=False)
class InitialLoss(CheckResult):
    name = "Initial loss"
    loss: float
    vocab_size: int
    logit_std: float
    logit_sample: NDArray[np.float32]

    @property
    def expected(self) -> float:
        return math.log(self.vocab_size)

    @property
    def verdict(self) -> Verdict:
        return Verdict.PASS if abs(self.loss - self.expected) <= TOLERANCE else Verdict.FAIL

    @property
    def summary(self) -> str:
        uniform = f"ln {self.vocab_size:,} = {self.expected:.3f}"
        spread = f"the logits' std is {self.logit_std:.3f}"
        if self.passed:
            return f"Loss {self.loss:.3f} is close to a uniform guess, {uniform}; {spread}."
        if self.loss > self.expected:
            return f"Loss {self.loss:.3f} is far above {uniform}: confidently wrong, as {spread}."
        return (
            f"Loss {self.loss:.3f} is far below {uniform}: "
            "the model has already been trained, or it can see the answer."
        )
