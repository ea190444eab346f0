"""The tree over the subthemes, whose cuts are themes."""

import numpy as np
from scipy import sparse


def pool(groups: np.ndarray, rows: np.ndarray, size: int | None = None) -> np.ndarray:
    """The sum of each group's rows, which may be sparse. The group -1 is left out."""
    members = np.flatnonzero(groups >= 0)
    shape = (int(groups.max()) + 1 if size is None else size, len(groups))
    ones = np.ones(len(members), np.float32)
    return sparse.csr_array((ones, (groups[members], members)), shape) @ rows


def ward(sums: np.ndarray, sizes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """SciPy's linkage matrix by Ward's method, for clusters with these summed vectors and sizes.

    Every merge within a group comes before any between groups. SciPy's own takes neither weights
    nor groups.
    """
    count = len(sizes)
    sizes = np.maximum(sizes, 1e-6).astype(np.float64)
    means = sums / sizes[:, None]
    products, alive = means @ means.T, np.ones(count, bool)
    apart = 4 * sizes.sum()  # More than any merge of unit vectors can cost.

    def costs(row: int) -> np.ndarray:
        distances = np.maximum(products[row, row] + products.diagonal() - 2 * products[row], 0)
        found = distances * sizes * sizes[row] / (sizes + sizes[row])
        found += apart * (groups != groups[row])
        return np.where(alive & (np.arange(count) != row), found, np.inf)

    table = np.array([costs(row) for row in range(count)])
    nodes, leaves, linkage = np.arange(count), np.ones(count), np.zeros((count - 1, 4))
    for step in range(count - 1):
        kept, gone = divmod(int(table.argmin()), count)
        leaves[kept] += leaves[gone]
        height = np.sqrt(2 * (table[kept, gone] % apart))
        linkage[step] = *sorted(nodes[[kept, gone]]), height, leaves[kept]
        weights = sizes[[kept, gone]] / sizes[[kept, gone]].sum()
        products[kept] = weights @ products[[kept, gone]]
        products[:, kept] = products[:, [kept, gone]] @ weights
        sizes[kept] += sizes[gone]
        nodes[kept], alive[gone] = count + step, False
        table[gone] = table[:, gone] = np.inf
        table[kept] = table[:, kept] = costs(kept)
    linkage[:, 2] = np.maximum.accumulate(linkage[:, 2])
    return linkage


def cut(linkage: np.ndarray, count: int) -> np.ndarray:
    """Each leaf's cluster, from 0, when the merges stop at `count` clusters or cannot start."""
    leaves = len(linkage) + 1
    roots = np.arange(2 * leaves - 1)
    for step in reversed(range(leaves - count)):
        roots[linkage[step, :2].astype(int)] = roots[leaves + step]
    return np.unique(roots[:leaves], return_inverse=True)[1]
