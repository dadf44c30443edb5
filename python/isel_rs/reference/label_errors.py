"""Finding wrong labels, as `docs/audit.md` describes it.

It takes the distance as given, fits the kernel to all rows, and grows its forest with NumPy's
draws. So it agrees with the core to rounding only where that grows no forest and has at most 256
distinct rows. Elsewhere the two agree as two seeds do.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isel_rs._help import plain_signature

from .arrays import Floats, Indices, Mask
from .generator import Generator
from .training_set import TrainingSet

SHARPNESS = (0.1, 0.3, 1, 3, 9, 27, 81, 243)
RIDGES = (0.002, 0.01, 0.05, 0.25, 1, 4)


def votes(d: Floats, targets: Floats) -> Floats:
    """Each class's share among the 31 nearest other rows, the j-th of which weighs 0.88^j."""
    nearest = np.argsort(d + np.diag(np.full(len(d), np.inf)), kind="stable")[:, :-1][:, :31]
    weights = 0.88 ** np.arange(nearest.shape[1])
    return np.asarray(np.einsum("ijk,j->ik", targets[nearest], weights / weights.sum()))


def descend(error: Callable[[int], float], start: int, count: int) -> int:
    """Walk from `start` while the error falls: up, or else down."""
    best = start
    for step in (1, -1):
        while 0 <= best + step < count and error(best + step) < error(best):
            best += step
        if best != start:
            break
    return best


def kernel_estimates(d: Floats, targets: Floats, seed: int) -> Floats:
    """Leave-one-out kernel ridge regression, tuned by its Brier score."""
    order = np.array(Generator(seed).shuffle(range(len(d))))
    steps = np.sort(d[order[:-1], order[1:]][:1024])
    steps = steps[steps > 0]
    squares, priors = d / (steps[len(steps) // 2] if len(steps) else 1), targets.mean(axis=0)

    def estimates(sharpness: int, ridge: int) -> Floats:
        S = (1 + 0.25 * np.sqrt(squares * SHARPNESS[sharpness])) ** -4
        hat = S @ np.linalg.solve(S @ S + RIDGES[ridge] * (S + 1e-4 * np.eye(len(S))), S)
        own = np.diag(hat)[:, None]
        return np.asarray(
            priors + (hat @ (targets - priors) - own * (targets - priors)) / (1 - own)
        )

    def error(sharpness: int, ridge: int) -> float:
        shares = estimates(sharpness, ridge).clip(0, 1)
        return float(((shares / shares.sum(axis=1, keepdims=True) - targets) ** 2).sum())

    tried: dict[int, tuple[float, int]] = {}

    def best_error(sharpness: int) -> float:
        if sharpness not in tried:
            start = min(tried.values(), default=(0, 3))[1]
            ridge = descend(lambda ridge: error(sharpness, ridge), start, len(RIDGES))
            tried[sharpness] = error(sharpness, ridge), ridge
        return tried[sharpness][0]

    best_error(2)
    sharpness = descend(best_error, 2, len(SHARPNESS))
    return estimates(sharpness, tried[sharpness][1])


def forest_estimates(cells: Floats, targets: Floats, seed: int) -> Floats:
    """72 trees with random splits, each grown on two thirds of the rows to vote on the rest."""
    rng, sums = np.random.default_rng(seed), np.zeros_like(targets)
    for _ in range(72):
        rows = rng.permutation(len(cells))
        nodes = [np.split(rows, [-(-2 * len(rows) // 3)])]
        while nodes:
            seen, unseen = nodes.pop()
            columns = rng.integers(cells.shape[1], size=np.clip(2 * cells.shape[1], 12, 96))
            edges = cells[rng.choice(seen, len(columns)), columns]
            left = cells[np.ix_(seen, columns)] <= edges
            sizes = np.array([left.sum(axis=0), (~left).sum(axis=0)])
            gains = ((left.T @ (targets[seen] - targets[seen].mean(axis=0))) ** 2).sum(axis=1)
            gains = np.where(sizes.min(axis=0) >= 4, gains / sizes.prod(axis=0).clip(1), -1)
            if gains.max() < 0:
                sums[unseen] += targets[seen].mean(axis=0)
                continue
            best = gains.argmax()
            own, others = left[:, best], cells[unseen, columns[best]] <= edges[best]
            nodes += [[seen[own], unseen[others]], [seen[~own], unseen[~others]]]
    return np.asarray(sums / sums.sum(axis=1, keepdims=True).clip(1))


def noise(support: Floats, shares: Floats) -> tuple[Floats, bool]:
    """T[k, j], the chance that class k gets label j, and whether the classes overlap."""
    (n, n_classes), top = shares.shape, np.sort(support)
    order = np.argsort((top[:, -2] - top[:, -1]) / support.sum(axis=1), kind="stable")
    predicted, shares = support.argmax(axis=1)[order], shares[order]
    wrong = 1 - shares[np.arange(n), predicted]
    n_surest, n_sure = np.ceil([min(max(0.2 * n, 100), 0.4 * n), 0.4 * n]).astype(int)
    surest, sure, overall = ((wrong[:m].sum() + 0.5) / (m + 1) for m in (n_surest, n_sure, n))
    rate = min(sure, surest + np.sqrt(surest * (1 - surest) / (n_surest + 1)))
    excess, by_chance = overall - rate, 1 - shares.mean(axis=0).max()
    overlaps = (
        (excess > 0.15 and sure > 1.15 * rate)
        or ((rate > 0.25 and excess > 0.08) or rate > 0.4 or overall > 0.55)
        or (rate > 0.08 and excess > max(0.05, 0.5 * (by_chance - rate)))
        or ((n < 500 and overall > 0.2 and excess > 0.06) or (n < 50 and overall > 0.15))
    )
    counts, even = np.eye(n_classes)[predicted[:n_sure]].T @ shares[:n_sure], sure / (n_classes - 1)
    counted = (counts + 50 * even) / (counts.sum(axis=1, keepdims=True) + 50)
    T = (0.8 * counted + 0.2 * even) * max(rate, 0.01) / sure * (1 - np.eye(n_classes))
    return T + np.diag((1 - T.sum(axis=1)).clip(0.05)), bool(overlaps)


def calibrated(features: Floats, shares: Floats, T: Floats) -> Floats:
    """The class probabilities under the models' weights that make the labels likeliest."""
    weights, (rows, labels) = np.full(3, 2.0), shares.nonzero()

    def softmax() -> Floats:
        p = np.exp(features @ weights)
        return np.asarray(p / p.sum(axis=1, keepdims=True))

    for _ in range(10):
        before = softmax()[rows]
        after = before * T[:, labels].T
        slopes = np.einsum(
            "ik,ikf->if", after / after.sum(axis=1, keepdims=True) - before, features[rows]
        )
        weighted = slopes.T * shares[rows, labels]
        step = np.linalg.solve(
            weighted @ slopes + 0.3 * np.eye(3), weighted.sum(axis=1) + 0.3 * (2 - weights)
        )
        weights = weights + step / max(1, np.linalg.norm(step) / 3)
    return softmax()


def flags(
    scores: Floats, has_rival: Mask, groups: Indices, y: Indices, overlaps: bool
) -> list[Mask]:
    """The flagged and the doubtful rows: highest first and copies together, while there is room."""
    sizes, (flagged, doubtful) = np.bincount(y), np.zeros((2, len(y)), bool)
    under_half = (sizes - 1) // 2
    most_flagged = (0.07 * sizes).astype(int) if overlaps else under_half
    for row in np.argsort(-scores, kind="stable"):
        copies, own = groups == groups[row], y == y[row]
        is_suspect = has_rival[row] or scores[row] > 0.3
        if is_suspect and (copies | doubtful)[own].sum() <= under_half[y[row]]:
            doubtful |= copies
            if scores[row] > 0.3 and (copies | flagged)[own].sum() <= most_flagged[y[row]]:
                flagged |= copies
    return [flagged, doubtful]


def with_near_copies(d: Floats, points: Indices) -> Indices:
    """Merge the rows that are far nearer to an earlier one than to their 31st neighbour."""
    firsts = np.unique(points, return_index=True)[1]
    d, own = d[np.ix_(firsts, firsts)], np.eye(len(firsts), dtype=bool)
    reach = 1e-3 * np.sort(d)[:, [min(30, len(d) - 2)]]
    leaders = ((d < reach) | own).argmax(axis=1)
    if np.mean(leaders != np.arange(len(d))) > 0.2:
        return points
    return np.unique(leaders, return_inverse=True)[1][points]


@plain_signature
def find_label_errors(
    X: ArrayLike, y: Iterable[Hashable], *, seed: int = 0, **distance: Any
) -> Any:
    """`isel_rs.find_label_errors` with `learn_distance=False`, on plain arrays of a few classes.

    Parameters
    ----------
    X, y, seed
        As for `select_arrays`.
    **distance
        The distance options of `select_arrays`.

    Returns
    -------
    record array
        The columns of `isel.find_label_errors`.

    Examples
    --------
    The row at 12 is labelled "b", in the midst of the "a".

    >>> from isel_rs import reference
    >>> X, y = [[x] for x in [*range(30), *range(100, 130)]], ["a"] * 30 + ["b"] * 30
    >>> y[12] = "b"
    >>> reference.find_label_errors(X, y)["flagged"].nonzero()[0].tolist()
    [12]
    """
    T = TrainingSet.fit(X, y, **distance)
    keys = [row.tobytes() for row in T.cells + 0.0]
    points = np.unique([keys.index(key) for key in keys], return_inverse=True)[1]
    points = with_near_copies(T.d, points)
    counts = np.zeros((points.max() + 1, len(T.classes())))
    np.add.at(counts, (points, T.y), 1)
    # Each distinct row is judged once, under its commonest label.
    own = counts[points, T.y]
    rows = np.array([np.argmax(own * (points == point)) for point in range(len(counts))])
    targets, d = np.eye(counts.shape[1])[T.y[rows]], T.d[np.ix_(rows, rows)]
    np.fill_diagonal(d, 0)
    metric = distance.get("metric")
    vote = votes(d, targets)
    kernel = kernel_estimates(d**2 if metric == "precomputed" else d, targets, seed)
    is_table = metric not in ("cosine", "precomputed")
    forest = forest_estimates(T.cells[rows], targets, seed) if is_table else 0 * vote

    support, shares = vote + kernel.clip(0, 1) + forest, counts / counts.sum(axis=1, keepdims=True)
    chances, overlaps = noise(support, shares)
    features = np.stack([np.sqrt(vote), kernel.clip(-1, 2), np.sqrt(forest)], axis=-1)
    before = (
        calibrated(features, shares, chances)[points] * (counts[points] / own[:, None]).clip(1) ** 2
    )
    agreed = 1 + ((counts > 0) * np.eye(counts.shape[1])[support.argmax(axis=1)]).sum(axis=0)
    is_own = np.eye(counts.shape[1], dtype=bool)[T.y]
    after = before * chances[:, T.y].T * np.where(is_own, (12 / agreed).clip(1), 1)
    scores = 1 - after[is_own] / after.sum(axis=1)
    suggested = np.array(list(T.class_numbers))[np.where(is_own, -1, after).argmax(axis=1)]
    sizes = np.bincount(T.y)
    rivals = before * (sizes[T.y, None] / sizes).clip(max=1)
    has_rival = np.where(is_own, 0, rivals).max(axis=1) >= 0.4 * before[is_own]
    found = [scores, suggested, *flags(scores, has_rival, points * len(sizes) + T.y, T.y, overlaps)]
    names = ("score", "suggested", "flagged", "doubtful")
    fields = [(name, column.dtype) for name, column in zip(names, found, strict=True)]
    return np.rec.fromarrays(found, dtype=fields)[np.argsort(T.positions)]
