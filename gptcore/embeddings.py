"""A token embedding seen as a map: its two widest directions, and each token's neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gptcore.flow import Numbers


@dataclass(frozen=True, eq=False)
class TokenMap:
    tokens: list[int]  # the chosen one first
    points: Numbers  # (token, 2)
    kept: float  # the share of the variance that the map shows
    likeness: Numbers  # each token's cosine with the chosen one, in all directions
    neighbours: list[int]


def mapped(table: Numbers, chosen: int, common: Sequence[int]) -> TokenMap:
    """Principal components of the common rows, each scaled to length 1 as in the cosine."""
    lengths = np.sqrt(np.einsum("vd,vd->v", table, table)).clip(min=1e-12)
    likeness = table @ table[chosen] / (lengths * lengths[chosen])
    nearest = [int(i) for i in np.argsort(-likeness, kind="stable")[:6] if i != chosen][:5]
    tokens = list(dict.fromkeys([chosen, *nearest, *common]))[: max(len(common), 6)]
    rows = table[tokens] / lengths[tokens, None]
    left, spreads, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    points, variances = (left * spreads)[:, :2], spreads**2
    points *= np.where(points[np.abs(points).argmax(axis=0), [0, 1]] < 0, -1, 1)  # either sign fits
    return TokenMap(
        tokens, points, float(variances[:2].sum() / (variances.sum() or 1)), likeness, nearest
    )
