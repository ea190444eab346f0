"""Compares each group of documents with the rest, within strata. A document is one observation."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, rel_entr

# For the effect size, each side gains this many average documents, so that a difference between a
# handful of documents does not outrank one between thousands.
_PRIOR_DOCUMENTS = 10
# For an interval, a spread below the average is pooled with this many average documents. Shares
# are skewed, so a few documents usually understate it. Set by the coverage of simulated shares.
_SPREAD_DOCUMENTS = 30
# The average spread is in turn pooled with this many all-or-nothing documents, since groups of one
# or two show next to none.
_UNSEEN_DOCUMENTS = 1
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class ShareComparison:
    """G groups on m outcomes, each a share of a document from 0 to 1.

    Attributes:
        sizes: (G,), the documents in each group.
        shares, rest: (G, m), the mean in the group and outside it, adjusted for any strata.
        low, high: (G, m), the 95% interval of `shares`.
        cell_p_values: (G, m), of the group against the rest; NaN where nothing can be compared.
        shrunk: (2, G, m), `shares` and `rest` drawn towards the mean, for effect sizes.
    """

    sizes: np.ndarray
    shares: np.ndarray
    rest: np.ndarray
    low: np.ndarray
    high: np.ndarray
    cell_p_values: np.ndarray
    shrunk: np.ndarray

    @property
    def divergences(self) -> np.ndarray:
        """(G, m), each outcome's term of the Jensen-Shannon divergence from the rest, in bits."""
        return _divergence_terms(*self.shrunk)

    @property
    def distances(self) -> np.ndarray:
        """(G, m), the Jensen-Shannon distance from the rest, of one outcome against all others."""
        return np.sqrt(self.divergences + _divergence_terms(*(1 - self.shrunk)))

    @property
    def effects(self) -> np.ndarray:
        """(m,), from 0 to 1: the distance of the group that stands out most."""
        return self.distances.max(axis=0)

    @property
    def p_values(self) -> np.ndarray:
        """(m,), for any difference between the groups; NaN where nothing can be compared."""
        return simes(self.cell_p_values)

    @property
    def q_values(self) -> np.ndarray:
        return q_values(self.p_values)


def compare_shares(
    values: np.ndarray, codes: np.ndarray, strata: np.ndarray | None = None
) -> ShareComparison:
    """Compare n documents' (n, m) shares. `codes` number their groups from 0, as `strata` do.

    The statistic is a group's total above what its documents' strata expect. Its variance is the
    larger of two. That under shuffling within strata gives the Cochran-Mantel-Haenszel test, which
    errs when the groups' spreads differ, or one odd document falls in a small group. The sandwich
    variance gives the robust score test, which errs when a small group is all alike.
    """
    values = np.asarray(values, np.float64)
    strata = np.zeros(len(codes), np.int64) if strata is None else strata
    cells = np.zeros((strata.max() + 1, codes.max() + 1))
    np.add.at(cells, (strata, codes), 1)
    sizes, stratum_sizes = cells.sum(axis=0), cells.sum(axis=1, keepdims=True).clip(1)
    expected = cells / stratum_sizes  # (strata, G)
    residuals = values - (_totals(values, strata) / stratum_sizes)[strata]
    squares = residuals**2
    stratum_squares = _totals(squares, strata)

    excess = _totals(residuals, codes)
    information = cells * (1 - expected)
    shuffled = (information / (stratum_sizes - 1).clip(1)).T @ stratum_squares
    sandwich = (expected**2).T @ stratum_squares
    sandwich += _totals((1 - 2 * expected[strata, codes, None]) * squares, codes)
    variance = np.maximum(shuffled, sandwich)
    p_values = 2 * ndtr(-np.abs(excess) / np.sqrt(variance.clip(_TINY)))
    p_values[shuffled < _TINY] = np.nan

    # The Mantel-Haenszel difference between a group and the rest, laid around the overall mean.
    # Without strata this gives the plain means.
    mean, part = values.mean(axis=0), sizes[:, None] / len(codes)
    weight = information.sum(axis=0)[:, None]
    difference = excess / weight.clip(_TINY) * (weight > 0)
    deviations = np.stack([(1 - part) * difference, -part * difference])
    shares, rest = (mean + deviations).clip(0, 1)
    # Strata that hold one group alone say nothing, so a group may count for less than its size.
    kept = np.divide(weight, sizes[:, None] * (1 - part), np.ones_like(part), where=part % 1 > 0)
    counted = np.stack([part, 1 - part]) * len(codes) * kept
    shrunk = (mean + deviations * counted / (counted + _PRIOR_DOCUMENTS)).clip(0, 1)
    low, high = _intervals(shares, counted[0] / _dispersion(values, codes, sizes))
    return ShareComparison(sizes.astype(np.int64), shares, rest, low, high, p_values, shrunk)


def simes(p_values: np.ndarray) -> np.ndarray:
    """One p-value from those along the first axis, which may be dependent. NaNs do not count."""
    tested = np.count_nonzero(~np.isnan(p_values), axis=0)
    ranks = np.arange(1, len(p_values) + 1).reshape(-1, *[1] * (p_values.ndim - 1))
    return np.fmin.reduce(np.sort(p_values, axis=0) * tested / ranks, axis=0)


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's false discovery rates. A NaN is no test, and gets 1."""
    from statsmodels.stats.multitest import fdrcorrection

    found, tested = np.ones(len(p_values)), ~np.isnan(p_values)
    if tested.any():
        found[tested] = fdrcorrection(p_values[tested])[1]
    return found


def _totals(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    totals = np.zeros((codes.max() + 1, values.shape[1]))
    np.add.at(totals, codes, values)
    return totals


def _dispersion(values: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(G, m): the variance of a group's shares, over that of all-or-nothing ones with its mean."""
    counts = sizes[:, None].clip(1)
    means = _totals(values, codes) / counts
    spread, binomial = _totals((values - means[codes]) ** 2, codes), counts * means * (1 - means)
    freedom = len(values) - np.count_nonzero(sizes)
    overall = (spread.sum(axis=0) + _TINY) / (binomial.sum(axis=0) + _TINY)
    overall = (freedom * overall + _UNSEEN_DOCUMENTS) / (freedom + _UNSEEN_DOCUMENTS)
    own = np.where(binomial > _TINY, spread / binomial.clip(_TINY), overall)
    pooled = (counts * own + _SPREAD_DOCUMENTS * overall) / (counts + _SPREAD_DOCUMENTS)
    return np.maximum(own, pooled).clip(_TINY)


def _intervals(shares: np.ndarray, documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's intervals, at the number of all-or-nothing documents that would be as precise."""
    from statsmodels.stats.proportion import proportion_confint

    documents = documents.clip(_TINY)
    low, high = proportion_confint(shares * documents, documents, method="wilson")
    return np.clip(low, 0, shares), np.clip(high, shares, 1)


def _divergence_terms(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    middle = (one + other) / 2
    return ((rel_entr(one, middle) + rel_entr(other, middle)) / (2 * np.log(2))).clip(0)
