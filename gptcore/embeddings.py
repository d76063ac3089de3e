"""A token embedding seen as a map: its two widest directions, and each token's neighbours."""

from dataclasses import dataclass

import numpy as np

from gptcore.flow import Numbers


@dataclass(frozen=True, eq=False)
class TokenMap:
    points: Numbers  # (token, 2)
    kept: float  # the share of the variance that the map shows
    likeness: Numbers  # each token's cosine with the chosen one, in all directions
    neighbours: list[int]


def mapped(table: Numbers, chosen: int) -> TokenMap:
    """Principal components of the rows, each first scaled to length 1 as the cosine does."""
    rows = table / np.linalg.norm(table, axis=1, keepdims=True).clip(min=1e-12)
    centred = rows - rows.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    points = centred @ directions[:, :-3:-1]
    points *= np.where(points[np.abs(points).argmax(axis=0), [0, 1]] < 0, -1, 1)  # either sign fits
    likeness = rows @ rows[chosen]
    nearest = [int(i) for i in np.argsort(-likeness, kind="stable") if i != chosen][:5]
    return TokenMap(points, float(variances[-2:].sum() / (variances.sum() or 1)), likeness, nearest)
