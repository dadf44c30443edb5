"""Condensation methods: they keep the borders, noise included, and drop the interior."""

from collections.abc import Hashable
from typing import Literal

from isel_rs._selector import Selector, method


@method
class CNN(Selector):
    """Condensed nearest neighbour: add each row that the subset so far gets wrong.

    The result classifies every removed row correctly by 1-NN. Choice made here: one random order,
    drawn once, serves every pass. A kept row's score is its place in the order of insertion.
    Cost: at most (rows × rows kept) distances, in linear memory.

    Parameters
    ----------
    shuffle : bool
        Visit the rows in an order drawn from `random_state`, not in the working order.

    See Also
    --------
    RNN : Drops the members that are not needed.
    FCNN : Condenses in rounds, from central rows.

    References
    ----------
    Hart (1968), "The condensed nearest neighbor rule".

    Examples
    --------
    From left to right: 0 starts the subset, and 20 is the first row that it gets wrong. In the next
    pass 11 is nearer to 20 than to 0, so it joins too.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.CNN(shuffle=False, row_order="given").fit_resample(X, y)
    >>> X_kept
    [[0], [11], [20]]
    """

    shuffle: bool = True


@method
class RNN(Selector):
    """Reduced nearest neighbour: CNN, less the members that it turns out not to need.

    The result still classifies every removed row correctly by 1-NN. KEEL's method of this name is
    another algorithm. Choice made here: members are tried once, in their order of insertion.
    Cost: CNN, then a search for the rows that each member serves.

    Parameters
    ----------
    shuffle : bool
        Visit the rows in an order drawn from `random_state`, not in the working order.

    See Also
    --------
    CNN : Condenses one row at a time.

    References
    ----------
    Gates (1972), "The reduced nearest neighbor rule".

    Examples
    --------
    CNN keeps 0, 11 and 20, but 11 classifies all that 0 does.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.RNN(shuffle=False, row_order="given").fit_resample(X, y)
    >>> X_kept
    [[11], [20]]
    """

    shuffle: bool = True


@method
class MCNN(Selector):
    """Modified CNN: add, in rounds, a central row for each class of those still misclassified.

    Choices made here: the central row is the one nearest to the mean; where there are no means
    (nominal or missing values, cosine or given distances) the central row is the medoid; of two
    rows, the earlier is central; and the paper's final deletion step is left out. A kept row's
    score is the round in which it joined. Cost: about (rows × rows kept) distances, and more with
    medoids, in linear memory.

    See Also
    --------
    CNN : Condenses one row at a time.
    FCNN : Condenses in rounds, from central rows.

    References
    ----------
    Devi and Murty (2002), "An incremental prototype set building technique".

    Examples
    --------
    The means of the classes are 4.2 and 26.3, and the rows nearest to them classify all the others.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.MCNN().fit_resample(X, y)
    >>> X_kept
    [[3], [26]]
    """


@method
class FCNN(Selector):
    """Fast condensed nearest neighbour (FCNN1): each member calls in its nearest enemy.

    It starts from each class's central row, chosen as in MCNN, and the result classifies every
    removed row correctly by 1-NN. A kept row's score is the round in which it joined.
    Cost: at most (rows × rows kept) distances, in linear memory; a medoid can take quadratic time.

    See Also
    --------
    CNN : Condenses one row at a time.

    References
    ----------
    Angiulli (2007), "Fast nearest neighbor condensation for large data sets classification".

    Examples
    --------
    The central rows are 6 and 20. The "a" at 6 calls in the "b" at 3, which calls in the "a" at 1.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.FCNN().fit_resample(X, y)
    >>> X_kept
    [[1], [3], [6], [20]]
    """


@method
class MSS(Selector):
    """Modified selective subset: give every row a member nearer than its nearest enemy.

    Rows nearest to an enemy are taken first. Choice made here: a row always covers itself. The
    radius is the covered row's. Cost: a nearest-enemy search and at most a pass over same-class
    pairs, in linear memory. A row's score is its distance to an enemy.

    References
    ----------
    Barandela, Ferri and Sánchez (2005), "Decision boundary preserving prototype selection for
    nearest neighbor classification".

    Examples
    --------
    Every row is nearer to its own class's row at the border than to an enemy.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.MSS().fit_resample(X, y)
    >>> X_kept
    [[11], [20]]
    """


@method
class POP(Selector):
    """Patterns by ordered projections: keep the rows at a change of class along some column.

    It reads columns, so it refuses the cosine and precomputed metrics. A row's score is its
    weakness: the number of columns that do not need it.

    Choices made here: equal values stay in the working order, and a missing value never counts
    against a row. The rules for ties and for nominal columns are KEEL's. Cost: one sort for each
    column.

    Parameters
    ----------
    nominal_ties : {"all", "first"}
        Of a category's least weak rows, spare all, or only the first. "first" leaves purely
        nominal data one row for each category at most.

    References
    ----------
    Riquelme, Aguilar-Ruiz and Toro (2003), "Finding representative patterns with ordered
    projections".

    Examples
    --------
    The two ends of each class's run stay.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.POP().fit_resample(X, y)
    >>> X_kept
    [[0], [11], [20], [33]]
    """

    nominal_ties: Literal["all", "first"] = "all"


@method
class Reconsistent(Selector):
    """Replace each group of same-class centroid neighbours by one row, then mend the errors.

    It refuses nominal columns, missing values, and the cosine and precomputed metrics. Its result
    is not always consistent. A row's score is the size of its group. Cost: one query for each
    member of each group. Well-separated classes make the groups quadratic in size, so the squares
    of the class sizes may add up to at most 2**34.

    References
    ----------
    Lozano, Sánchez and Pla (2003), "Using the geometrical distribution of prototypes for training
    set condensing".

    Examples
    --------
    One row stands for each class, and these two classify all the others.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.Reconsistent().fit_resample(X, y)
    >>> X_kept
    [[0], [26]]
    """


@method
class OSS(Selector):
    """One-sided selection: condense the other classes in favour of one, then cut Tomek links.

    Choice made here: with more than two classes, it starts from one random row of each other
    class and treats them together. Cost: two neighbour searches.

    Parameters
    ----------
    protected_class : label
        The class that is kept whole; by default the smallest. A class of one row is passed over
        while two others are left.

    See Also
    --------
    CNN : Condenses one row at a time.
    TomekLinks : Only cuts the links.

    References
    ----------
    Kubat and Matwin (1997), "Addressing the curse of imbalanced training sets: one-sided
    selection".

    Examples
    --------
    "a" is the smaller class, and stays whole. Of "b", a random row stays, 26, and the row at 3,
    which the subset gets wrong.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33], [41]], list("aabaabbbb")
    >>> X_kept, y_kept = isel.OSS().fit_resample(X, y)
    >>> X_kept
    [[0], [1], [3], [6], [10], [26]]
    """

    protected_class: Hashable | None = None


@method
class NearMiss(Selector):
    """Cut every class to the size of the smallest, by its rows' distances to that class.

    A row's score is its mean distance to k rows of the smallest class. Choices made here: k is at
    most the size of that class, and a class of one row is not taken for the smallest while two
    others are left. Cost: one search among the smallest class, or for version 2 every distance to
    it, in linear memory.

    Parameters
    ----------
    version : {1, 2, 3}
        1 keeps the rows closest to their k nearest, and 2 those closest to their k farthest.
        3 keeps those farthest from their k nearest, among the rows that the smallest class puts
        forward, and so may keep fewer.
    n_neighbors : int
        The number of distances in the mean, k.
    n_neighbors_ver3 : int
        In version 3, each row of the smallest class puts forward this many of its nearest rows in
        each other class.

    References
    ----------
    Mani and Zhang (2003), "kNN approach to unbalanced data distributions: a case study involving
    information extraction", as imbalanced-learn defines it.

    Examples
    --------
    There are three "b", so the three "a" that are nearest to them stay.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.NearMiss().fit_resample(X, y)
    >>> X_kept
    [[3], [6], [11], [20], [26], [33]]
    """

    version: Literal[1, 2, 3] = 1
    n_neighbors: int = 3
    n_neighbors_ver3: int = 3
