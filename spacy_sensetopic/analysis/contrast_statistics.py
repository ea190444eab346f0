"""Shares in groups, their intervals, and the test of whether they differ.

The test's statistic is a weighted sum of what the rows have above what their strata expect. Its
variance and skewness are those that shuffling the rows within strata would give, times a design
effect for rows that belong together (Clifford, Richardson and Hémon 1989; for units this is
Moulton's factor). The constants were set by the simulation in the tests.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import linalg, sparse, special

CLEAR = 0.05  # The q-value below which a difference, a rise or a fall is a finding.
# The test weighs a unit's rows as if they had this correlation, so a large unit cannot decide it.
_UNIT_CORRELATION = 0.2
_CONTINUITY = 0.35  # Of one document, taken off the statistic, since counts come in steps.
_RESEMBLANCE_Z = 2.5  # Neighbouring rows resemble each other if their products are this clear.
# A faint resemblance is followed over this many rows, or this part of all. Beyond that it is the
# slow drift that a contrast looks for.
_FAINT_REACH = 64
_FAINT = 1 / 5  # Of the resemblance of the nearest rows.
_LONGEST_REACH = 1 / 8  # Of the rows. Any further, and no difference could show.
# For the effect size, each side gains this many average documents, so that a difference between a
# handful of documents does not outrank one between thousands.
_PRIOR_DOCUMENTS = 10
# For an interval, a spread below the average is pooled with this many average documents. Shares
# are skewed, so a few documents usually understate it.
_SPREAD_DOCUMENTS = 30
_TINY = 1e-12

Pairs = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """N distinct texts in G groups. Those with no unit come first; the rest go by unit and group.

    Attributes:
        groups, strata, units: (N,), numbered from 0. A row with no unit has -1.
        numbers: (N, any), the columns that are adjusted for by regression.
        places: (N,), positions in the input. With no unit, rows within `reach` belong together.
        weights, copies: (N,). A row stands for their product in documents, of which the copies
            are no further evidence.
        count, ordered: G, and whether the groups' order means something.
        likeness: the usual correlation within each kind of `pairs`.
    """

    groups: np.ndarray
    strata: np.ndarray
    units: np.ndarray
    numbers: np.ndarray
    places: np.ndarray
    weights: np.ndarray
    copies: np.ndarray
    count: int
    ordered: bool
    reach: int = 0
    likeness: tuple[float, ...] = (0, 0)

    def take(self, rows: np.ndarray) -> Self:
        names = ("groups", "units", "numbers", "places", "weights", "copies")
        taken = {name: getattr(self, name)[rows] for name in names}
        return replace(self, strata=combined(self.strata[rows]), **taken)

    @property
    def members(self) -> np.ndarray:
        return np.eye(self.count)[self.groups]

    def adjusted(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(N, any): what the strata and the numbers leave unexplained."""
        both = np.hstack([values, self.numbers])
        both = both - _means(both, self.strata, weights)[self.strata]
        return _residuals(both[:, : values.shape[1]], both[:, values.shape[1] :], weights)

    def pairs(self) -> Pairs:
        """Kinds of pairs of rows that belong together: row i with those from starts[i] to ends[i].

        They are a unit's rows in one group and in two, and neighbours at doubling distances.
        """
        apart = self.places.max() + (self.units + 1) * (self.reach + 1)
        line = np.where(self.units < 0, self.places, apart)
        if not self.reach and self.units.max() < 0:
            return []
        keys = line * self.count + self.groups, line
        ends = [np.arange(1, len(line) + 1), *(key.searchsorted(key, "right") for key in keys)]
        for band in range((2 * self.reach - 1).bit_length() if self.reach else 0):
            ends.append(line.searchsorted(line + min(2**band, self.reach), "right"))
        return list(pairwise(ends))


@dataclass(frozen=True, eq=False, kw_only=True)
class Shares:
    """M topics, themes, codes or senses in G groups. What cannot be known or tested is NaN.

    Attributes:
        ids: (M,), their numbers.
        documents: (G,), those that the shares are of. `counts`, (G, M), have the item.
        means, low, high: (G, M), the mean share of a document and its 95% interval.
        overall: (M,), the mean over all the groups' documents.
        distances: (G, M), the Jensen-Shannon distance of each group from the rest.
        trends: (M,), 1 or -1 if ordered groups show a clear rise or fall, and otherwise 0.
    """

    ids: list[int]
    documents: np.ndarray
    counts: np.ndarray | None
    means: np.ndarray
    low: np.ndarray
    high: np.ndarray
    overall: np.ndarray
    distances: np.ndarray
    p_values: np.ndarray
    q_values: np.ndarray
    trends: np.ndarray


def compare_shares(
    values: np.ndarray, counted: np.ndarray, rows: Rows, ids: list[int], *, parts: bool = False
) -> Shares:
    """Compare (N, M) shares from 0 to 1. If they are `parts` of one whole, they get one verdict."""
    weights, members = rows.weights * rows.copies, rows.members
    documents, counts = weights @ members, (members.T * weights) @ counted
    # A stratum that holds one group alone says nothing about the groups.
    mixed = (np.count_nonzero(_totals(members, rows.strata), axis=1) > 1)[rows.strata]
    if mixed.any() and not mixed.all():
        values, rows, weights = values[mixed], rows.take(mixed), weights[mixed]
    evidence = _Evidence(values, rows, weights)
    mix, means, overall = evidence.mix, evidence.means, np.average(values, 0, weights)
    p_values, trends = evidence.test()
    low, high = evidence.intervals()

    sizes = (weights @ rows.members)[:, None]
    rest, own = sizes.sum() - sizes, np.minimum(sizes, 1 / _squares(mix) * rows.weights.max())
    above = (means - overall) * (sizes > 0)
    one = overall + above * own / (own + _PRIOR_DOCUMENTS)
    other = (overall - above * sizes / (rest + _PRIOR_DOCUMENTS)).clip(0, 1)
    terms = _divergences(one, other)
    terms += terms.sum(axis=1)[:, None] - terms if parts else _divergences(1 - one, 1 - other)
    means, low, high = np.where(sizes > 0, [means, low, high], np.nan)
    return Shares(
        ids=ids,
        documents=documents.round().astype(int),
        counts=counts.round().astype(int),
        means=means,
        low=low,
        high=high,
        overall=overall,
        distances=np.sqrt(terms),
        p_values=np.full(len(ids), simes(p_values)) if parts else p_values,
        q_values=np.full(len(ids), np.nan),
        trends=trends,
    )


def _standardised(values: np.ndarray, rows: Rows, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """(N, G) weights that give each group's share as if it had the strata and numbers of all rows.

    This is direct standardisation, with a regression to fill the strata that a group lacks. Also
    returns that regression's (N, M) errors.
    """
    members, cells = rows.members, combined(rows.strata, rows.groups)
    scale = np.bincount(rows.strata, weights)[rows.strata] / np.bincount(cells, weights)[cells]
    mix = members * scale[:, None] / ((weights * scale) @ members).clip(_TINY)
    if not rows.strata.any() and not rows.numbers.size:
        return mix * weights[:, None], values - _means(values, rows.groups, weights)[rows.groups]
    own, parts = rows.adjusted(members, weights), np.average(members, 0, weights)
    effects = own @ _inverse((own.T * weights) @ own) @ (np.eye(len(parts)) - parts[:, None])
    mix, errors = (_residuals(rows.adjusted(one, weights), own, weights) for one in (mix, values))
    return (mix + effects + 1 / weights.sum()) * weights[:, None], errors


class _Evidence:
    """How (N, M) values vary by chance: by `residuals` if no group differs, or else by `errors`."""

    def __init__(self, values: np.ndarray, rows: Rows, weights: np.ndarray) -> None:
        self.rows, self.pairs = rows, rows.pairs()
        self.mix, self.errors = _standardised(values, rows, weights)
        self.means = (self.mix.T @ values).clip(0, 1)
        stretches = -1 - rows.places // (rows.reach + 1)
        self.clusters = combined(np.where(rows.units < 0, stretches, rows.units))
        cells = combined(self.clusters, rows.groups)
        others = (np.bincount(cells)[cells] - 1) * (rows.units >= 0)
        usual = _means(rows.weights[:, None], rows.groups, np.ones(len(values)))[rows.groups, 0]
        self.votes = rows.weights / usual / (1 + _UNIT_CORRELATION * others)
        self.residuals = rows.adjusted(values, self.votes)
        # Each group's variance, as a part of that of all-or-nothing outcomes with the same mean.
        self.binomial, sizes = self.means * (1 - self.means), rows.members.sum(axis=0)
        spread = (self.binomial - self.mix.T @ (values * (1 - values))).clip(0, self.binomial)
        self.dispersion = (sizes @ spread + _TINY) / (sizes @ self.binomial + _TINY)
        self.own = (spread + _TINY * self.dispersion) / (self.binomial + _TINY)
        if self.pairs:
            self.free = self._freedom(rows.strata)
            self.within = self.free + self._freedom(rows.groups) - self._freedom(0 * rows.groups)
            both = self.residuals, self.errors
            self.correlations = np.array([_correlations(v, self.votes, self.pairs) for v in both])

    def test(self) -> tuple[np.ndarray, np.ndarray]:
        """(M,) p-values, from each group against the rest and from the trend; and `trends`."""
        rows, count, sizes = self.rows, self.rows.count, np.bincount(self.rows.strata)
        line = rows.groups[:, None] / count
        contrasts = np.hstack([rows.members, line, line**2])
        weights = rows.adjusted(contrasts, self.votes) * self.votes[:, None]
        weights[:, -1:] = _residuals(weights[:, -1:], weights[:, -2:-1], np.ones(len(line)))
        squares, total = weights**2, _squares(weights)
        variance = _totals(squares, rows.strata).T * sizes / (sizes - 1).clip(1)
        variance = variance @ _means(self.residuals**2, rows.strata, self.votes)
        third = _totals(squares * weights, rows.strata).T * sizes**2
        third /= ((sizes - 1) * (sizes - 2)).clip(1)
        third = third @ _means(self.residuals**2 * self.residuals, rows.strata, self.votes)
        effect, within = self._design_effects(weights)
        # Shuffling understates the variance if a small group's shares are more spread out.
        extra = (squares.T @ self.own[rows.groups] / total / self.dispersion - 1).clip(0)
        excess, scale = weights.T @ self.residuals, np.sqrt(variance.clip(_TINY))
        step = self.dispersion * effect * (squares * np.abs(weights)).sum(0)[:, None] / total
        size = (np.abs(excess) - _CONTINUITY * step).clip(0) / scale
        z = size / np.sqrt(effect + extra)
        if self.pairs:  # A large difference swells `effect`, but not its estimate within groups.
            t = size / np.sqrt(within + extra)
            sums = _totals(weights, self.clusters) ** 2
            free = np.minimum(sums.sum(axis=0)[:, None] ** 2 / _squares(sums) - 1, self.within)
            z = np.maximum(z, -special.ndtri(special.stdtr((free / 2).clip(0.1), -t).clip(1e-300)))
        # Pearson's type III tail. On its short side it would end abruptly, so there it is normal.
        shape = 4 / (np.sign(excess) * third / scale**3 * np.sqrt(effect)).clip(0.01) ** 2
        tails = (2 * special.gammaincc(shape, shape + z * np.sqrt(shape))).clip(1e-300, 1)
        tails[variance < _TINY] = np.nan
        if not rows.ordered or count < 3:
            return simes(tails[:count]), np.zeros(tails.shape[1], int)
        # A line and a curve through the groups, which are independent of each other.
        smooth = special.chdtrc(2, (special.ndtri(tails[count:] / 2) ** 2).sum(axis=0))
        trends = np.sign(excess[count]).astype(int) * (tails[count] < CLEAR)
        return simes(np.array([simes(tails[:count]), smooth])), trends

    def intervals(self) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's, at the number of all-or-nothing documents that would be as precise."""
        documents, free = 1 / _squares(self.mix), len(self.mix) - len(np.unique(self.rows.groups))
        usual = (free * self.dispersion + 1) / (free + 1)  # A lone document shows no spread.
        pooled = (documents * self.own + _SPREAD_DOCUMENTS * usual) / (
            documents + _SPREAD_DOCUMENTS
        )
        width = special.ndtri(0.975) ** 2
        if self.pairs:  # True differences swell the first, and too few clusters the second.
            # A rare outcome may show none of its clustering, so it gets the usual amount at least.
            effects = self._design_effects(self.mix, self.rows.likeness)
            quantiles = special.stdtrit(np.maximum([self.free, self.within], 1), 0.975)
            width = (effects * quantiles[:, None, None] ** 2).min(axis=0)
        width = width * np.maximum(self.own, pooled) / documents
        half = np.sqrt(width * self.binomial + width**2 / 4)
        low, high = ((self.means + width / 2 + sign * half) / (1 + width) for sign in (-1, 1))
        return low.clip(0, self.means), high.clip(self.means, 1)

    def _freedom(self, codes: np.ndarray) -> float:
        """The clusters that are left once the numbers and a mean for each code are fitted."""
        both, clusters = combined(self.clusters, codes), self.clusters
        lost = np.bincount(both)[both] / np.bincount(clusters)[clusters] / np.bincount(codes)[codes]
        return clusters.max() + 1 - lost.sum() - self.rows.numbers.shape[1]

    def _design_effects(self, weights: np.ndarray, least: tuple[float, ...] = (0,)) -> np.ndarray:
        """(2, C, M): how far related rows raise the variance of each of C weighted sums.

        The first estimate is from the residuals, and the second from the errors.
        """
        if not self.pairs:
            return np.ones((2, weights.shape[1], self.errors.shape[1]))
        correlations = self.correlations.clip(np.array(least)[:, None])
        effects = 1 + 2 * _pair_sums(weights, self.pairs).T @ correlations / _squares(weights)
        # Fitted means take more from the variance between clusters than from that between rows.
        kept = (1 - (self.rows.strata.max() + 1) / len(weights)) * (self.clusters.max() + 1)
        return (effects * kept / np.maximum([self.free, self.within], _TINY)[:, None, None]).clip(1)


def with_likeness(rows: Rows, subjects: np.ndarray) -> Rows:
    """Find how far and how much the rows' (N, any) `subjects` resemble each other within groups."""
    ones, drift = np.ones(len(subjects)), rows.places / len(subjects) * (rows.units < 0)
    columns = rows.adjusted(np.column_stack([rows.members, drift]), ones)
    errors = _residuals(rows.adjusted(subjects, ones), columns, ones)
    errors /= errors.std(axis=0).clip(1e-3)
    rows = replace(rows, reach=_reach(errors[rows.units < 0], rows))
    if not (pairs := rows.pairs()):
        return rows
    return replace(rows, likeness=tuple(_correlations(errors, ones, pairs).mean(axis=1).clip(0)))


def _reach(errors: np.ndarray, rows: Rows) -> int:
    if not (longest := int(len(errors) * _LONGEST_REACH)):
        return 0
    pairs, ones = replace(rows.take(rows.units < 0), reach=longest).pairs()[2:], errors[:, :1] ** 0
    sums, counts = _pair_sums(errors, pairs).sum(axis=1), _pair_sums(ones, pairs)[:, 0]
    noise = counts * ((errors.T @ errors / len(errors)) ** 2).sum() + _TINY
    z = sums.cumsum() / np.sqrt(noise.cumsum())
    if z.max() < _RESEMBLANCE_Z:
        return 0
    peak = int(z.argmax()) + 1
    levels = 2 * np.sqrt(noise), _FAINT * counts * sums[:peak].sum() / counts[:peak].sum()
    clear, strong = (2 ** (peak + np.append((sums > one)[peak:], False).argmin()) for one in levels)
    return min(int(clear), max(int(strong), _FAINT_REACH, len(errors) // _FAINT_REACH), longest)


def simes(p_values: np.ndarray) -> np.ndarray:
    """One p-value from those along the first axis, which may be dependent. NaNs do not count."""
    tested = np.count_nonzero(~np.isnan(p_values), axis=0)
    ranks = np.arange(1, len(p_values) + 1).reshape(-1, *[1] * (p_values.ndim - 1))
    return np.fmin.reduce(np.sort(p_values, axis=0) * tested / ranks, axis=0)


def q_values(families: list[np.ndarray]) -> list[np.ndarray]:
    """Benjamini and Hochberg's false discovery rates over all these p-values. A NaN is no test.

    Each family has the same weight (Genovese, Roeder and Wasserman 2006), so that hundreds of words
    do not hide what a few themes show. A first pass estimates the weight of those that do not
    differ, which alone can be false findings (Benjamini, Krieger and Yekutieli 2006).
    """
    sizes = [np.isfinite(one).sum() for one in families]
    scaled = np.concatenate([one * size for one, size in zip(families, sizes, strict=True)])
    order = np.argsort(scaled)[: sum(sizes)]
    rates = scaled[order] * np.count_nonzero(sizes) / np.arange(1, len(order) + 1)
    scaled[order] = np.minimum.accumulate(rates[::-1])[::-1] * (1 + CLEAR)
    shares = np.repeat([1 / max(size, 1) for size in sizes], [*map(len, families)])
    scaled *= 1 - shares @ (scaled < CLEAR) / max(np.count_nonzero(sizes), 1)
    return np.split(scaled.clip(np.concatenate(families), 1), np.cumsum([*map(len, families)])[:-1])


def combined(*columns: np.ndarray) -> np.ndarray:
    """Numbers the distinct rows of these integer columns from 0, in sorted order."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        column = column - column.min(initial=0)
        codes = np.unique(codes * (column.max(initial=0) + 1) + column, return_inverse=True)[1]
    return codes


def _totals(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    if not codes.any():
        return values.sum(axis=0, keepdims=True)
    return sparse.csc_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1))) @ values


def _means(values: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sizes = np.bincount(codes, weights).clip(_TINY)
    return _totals(values * weights[:, None], codes) / sizes[:, None]


def _squares(weights: np.ndarray) -> np.ndarray:
    return (weights**2).sum(axis=0).clip(_TINY)[:, None]


def _inverse(products: np.ndarray) -> np.ndarray:
    """The pseudo-inverse. A column that the strata explain is rounding noise, and is left out."""
    return linalg.pinvh(products, atol=1e-9, rtol=1e-9)


def _residuals(values: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if not columns.size:
        return values
    weighted = columns.T * weights
    return values - columns @ (_inverse(weighted @ columns) @ (weighted @ values))


def _pair_sums(values: np.ndarray, pairs: Pairs) -> np.ndarray:
    """(kinds of pair, columns): the sum of the products of each pair's two values."""
    running = np.vstack([0 * values[:1], values.cumsum(axis=0)])
    partners = (running[ends] - running[starts] for starts, ends in pairs)
    return np.array([np.einsum("ij,ij->j", values, one) for one in partners])


def _correlations(values: np.ndarray, votes: np.ndarray, pairs: Pairs) -> np.ndarray:
    products = _pair_sums(values * votes[:, None], pairs)
    variances = np.average(values**2, 0, votes)
    return products / (_pair_sums(votes[:, None], pairs) * variances).clip(_TINY)


def _divergences(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Each outcome's term of the Jensen-Shannon divergence, in bits."""
    middle = (one + other) / 2
    return ((special.rel_entr(one, middle) + special.rel_entr(other, middle)) / np.log(4)).clip(0)
