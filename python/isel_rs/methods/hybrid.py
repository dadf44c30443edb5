"""Hybrid methods: they remove both noise and redundant rows."""

from typing import Literal

from isel_rs._selector import Selector, method


@method
class ATISA1(Selector):
    """Adaptive threshold-based instance selection, visiting the rows at random.

    After ENN, each row's threshold θ is the distance to its nearest enemy. A row is added if the
    subset so far misclassifies it, or if its neighbours there are on average farther than their
    thresholds. The paper's prose and pseudocode disagree on this; the pseudocode is followed.
    Cost: about three neighbour searches, in linear memory.

    Parameters
    ----------
    n_neighbors : int
        The number of neighbours, for the filter and the vote alike.
    shuffle : bool
        Visit the rows in an order drawn from `random_state`, not in the working order.

    See Also
    --------
    ATISA2 : Starts farthest from the enemies.
    ATISA3 : Measures the thresholds within the subset.

    References
    ----------
    Cavalcanti, Ren and Pereira (2013), "ATISA: Adaptive Threshold-based Instance Selection
    Algorithm", Expert Systems with Applications 40, 6894-6900.

    Examples
    --------
    From left to right: 0 starts the subset, and 20 is misclassified. 33 is farther from 20 than the
    threshold of that row, which is 9.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> selector = isel.ATISA1(n_neighbors=1, shuffle=False, row_order="given")
    >>> X_kept, y_kept = selector.fit_resample(X, y)
    >>> X_kept
    [[0], [20], [33]]
    """

    n_neighbors: int = 3
    shuffle: bool = True


@method
class ATISA2(Selector):
    """ATISA1, visiting first the rows that are farthest from an enemy. It keeps fewer.

    Parameters
    ----------
    n_neighbors : int
        The number of neighbours, for the filter and the vote alike.

    See Also
    --------
    ATISA1 : States the rule and the cost.

    References
    ----------
    Cavalcanti, Ren and Pereira (2013), "ATISA: Adaptive Threshold-based Instance Selection
    Algorithm", Expert Systems with Applications 40, 6894-6900.

    Examples
    --------
    ENN removes the "b" at 3. Then 0 and 33 are farthest from an enemy, and no other row is needed.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.ATISA2().fit_resample(X, y)
    >>> X_kept
    [[0], [33]]
    """

    n_neighbors: int = 3


@method
class ATISA3(Selector):
    """ATISA2, with thresholds measured within the growing subset. It keeps the fewest.

    Choice made here: the subset starts with the first row of each class in the visiting order,
    and these are not visited again. Cost: as ATISA1, and an update of the thresholds at each
    addition.

    Parameters
    ----------
    n_neighbors : int
        The number of neighbours, for the filter and the vote alike.

    See Also
    --------
    ATISA1 : States the rule and the cost.

    References
    ----------
    Cavalcanti, Ren and Pereira (2013), "ATISA: Adaptive Threshold-based Instance Selection
    Algorithm", Expert Systems with Applications 40, 6894-6900.

    Examples
    --------
    ENN removes the "b" at 3. The subset starts with 0 and 33, and every other row is well within
    their threshold of 33.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.ATISA3().fit_resample(X, y)
    >>> X_kept
    [[0], [33]]
    """

    n_neighbors: int = 3


@method
class ICIS(Selector):
    """Iterative class instance selection (ISCC): keep the rows that stand in for most others.

    After ENN, a row's score is the number of rows that it can stand in for, less the number that
    can stand in for it; the paper's worked example fixes this formula. Choices made here: a row
    always stands in for itself, and selecting a row removes those that it covers.
    Cost: ENN, a nearest-enemy search and passes over same-class pairs, in linear memory.

    Parameters
    ----------
    n_neighbors : int
        The number of voters in the filter.

    See Also
    --------
    IISDC : Also scores what a row does for other classes.

    References
    ----------
    Han Guang-hui (2010), "A study of instance selection algorithm based on Euclidean distance".

    Examples
    --------
    ENN removes the "b" at 3. Then each row at the border stands in for its whole class.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.ICIS().fit_resample(X, y)
    >>> X_kept
    [[10], [20]]
    """

    n_neighbors: int = 3


@method
class IISDC(Selector):
    """ICIS, with a score that also counts what a row does for the other classes.

    This is a reconstruction: the formulas of the two added terms were missing from the available
    copy of the paper, and are inferred from its text. Cost: as ICIS.

    Parameters
    ----------
    n_neighbors : int
        The number of voters in the filter.

    See Also
    --------
    ICIS : States the rule.

    References
    ----------
    Han Guang-hui (2010), "A study of instance selection algorithm based on Euclidean distance".

    Examples
    --------
    ENN removes the "b" at 3. Then each row at the border stands in for its whole class.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.IISDC().fit_resample(X, y)
    >>> X_kept
    [[10], [20]]
    """

    n_neighbors: int = 3


@method
class IB3(Selector):
    """Instance-based learner 3: store misclassified rows, and keep those with a good record.

    Choices made here: a stored row gets no credit for itself, and the final purge is skipped if it
    would leave nothing. Cost: (rows × rows stored) distances, in linear memory.

    Parameters
    ----------
    z_accept : float
        The z (not a confidence level) of the interval test that accepts a member.
    z_drop : float
        The z of the test that drops one.
    shuffle : bool
        Visit the rows in an order drawn from `random_state`, not in the working order.

    References
    ----------
    Aha, Kibler and Albert (1991), "Instance-based learning algorithms", in the form given by Wilson
    and Martinez (2000).

    Examples
    --------
    A few rows of two distant classes are enough to classify them all.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(10), *range(90, 100)]], ["a"] * 10 + ["b"] * 10
    >>> model = isel.PrototypeClassifier(isel.IB3()).fit(X, y)
    >>> len(model.sample_indices_), model.score(X, y)
    (2, 1.0)
    """

    z_accept: float = 0.9
    z_drop: float = 0.7
    shuffle: bool = True


@method
class DROP3(Selector):
    """After ENN, remove each row without which its associates are classified as well.

    Rows farthest from an enemy are tried first. The rows that ENN removed still count as
    associates. Cost: a few neighbour searches, and a new neighbour for each associate of a removed
    row, in linear memory.

    Parameters
    ----------
    n_neighbors : int
        The number of voters.

    References
    ----------
    Wilson and Martinez (2000), "Reduction techniques for instance-based learning algorithms".

    Examples
    --------
    ENN removes the "b" at 3. The row at 0 goes too, which leaves each class the three voters that
    are nearest to the border.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.DROP3().fit_resample(X, y)
    >>> X_kept
    [[1], [6], [10], [20], [26], [33]]
    """

    n_neighbors: int = 3


@method
class ICF(Selector):
    """Iterative case filtering: after ENN, remove rows that are reached more than they cover.

    Local sets are computed afresh in each round. Cost: ENN, then a pass over same-class pairs in
    each round, in linear memory.

    Parameters
    ----------
    n_neighbors : int
        The number of voters in the filter.

    References
    ----------
    Brighton and Mellish (2002), "Advances in instance selection for instance-based learning
    algorithms".

    Examples
    --------
    ENN removes the "b" at 3. The rows at 0 and 33 go too, since they lie deepest inside their
    classes.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.ICF().fit_resample(X, y)
    >>> X_kept
    [[1], [6], [10], [20], [26]]
    """

    n_neighbors: int = 3


@method
class HMNEI(Selector):
    """Iterated editing of the hit-miss network, in which rows point to each class's nearest row.

    As in KEEL, a member does not classify itself in the test that ends the iteration. Cost: a
    search for each class; memory is rows × classes, and is refused beyond a limit.

    Parameters
    ----------
    epsilon : float
        The margin by which weighted hits must exceed weighted misses.

    References
    ----------
    Marchiori (2008), "Hit miss networks with applications to instance selection".

    Examples
    --------
    The row at 11 goes, since three enemies point to it and no friend does. No row at all points to
    33.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.HMNEI().fit_resample(X, y)
    >>> X_kept
    [[0], [1], [3], [6], [20], [26]]
    """

    epsilon: float = 0.1


@method
class CCIS(Selector):
    """Class conditional instance selection: keep rows with a large margin, then thin them.

    Choices made here: a selection that lacks one of its two classes is not thinned. With more
    classes the pairing follows KEEL, and rows that another pair's members mislead are added.
    Cost: a search for each class; memory is rows × classes, and is refused beyond a limit.

    Parameters
    ----------
    pairs : {"closest", "all"}
        Run the two-class method on each class with its closest class, or on every pair.

    References
    ----------
    Marchiori (2010), "Class conditional nearest neighbor for large margin instance selection".

    Examples
    --------
    The "b" at 3 goes as noise, and the rest is thinned to one row of each class.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.CCIS().fit_resample(X, y)
    >>> X_kept
    [[0], [20]]
    """

    pairs: Literal["closest", "all"] = "closest"


@method
class CPruner(Selector):
    """Remove noisy rows, then those that are superfluous and that no other row depends on.

    Choices made here: ties in the removal order go by the working order, and, as in KEEL, rows
    removed in the second step remain witnesses. Cost: as DROP3.

    Parameters
    ----------
    n_neighbors : int
        The number of voters.

    References
    ----------
    Zhao, Zhou, Guan and Zhou (2003), "C-Pruner: an improved instance pruning algorithm".

    Examples
    --------
    The "b" at 3 goes as noise, and the row at 0 as superfluous.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.CPruner().fit_resample(X, y)
    >>> X_kept
    [[1], [6], [10], [20], [26], [33]]
    """

    n_neighbors: int = 3


@method
class LSBo(Selector):
    """Local set border selector: after LSSm, keep a row if its local set has no member yet.

    The smallest local sets are visited first. A row is not in its own local set. Cost: two
    nearest-enemy searches and passes over same-class pairs, in linear memory.

    See Also
    --------
    LSSm : Its filter.

    References
    ----------
    Leyva, González and Pérez (2015), "Three new instance selection methods based on local sets".

    Examples
    --------
    LSSm removes the row at 20. The local set of every other row then holds 0 or 26.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.LSBo().fit_resample(X, y)
    >>> X_kept
    [[0], [26]]
    """
