"""Edition methods: they remove noise and smooth the borders, and keep most rows."""

from collections.abc import Hashable
from typing import Literal

from isel_rs._selector import AnyTargetSelector, Selector, method

TNorm = Literal["lukasiewicz", "minimum", "product"]
Aggregation = Literal["owa", "max"]


@method
class ENN(Selector):
    """Edited nearest neighbour: remove the rows that their neighbours outvote.

    Every vote is taken before any row is removed, and a tied vote goes to the class with the
    nearest voter. Cost: one neighbour search.

    Parameters
    ----------
    n_neighbors : int
        The number of voters.

    See Also
    --------
    RENN : Repeats the edit until nothing goes.
    AllKNN : Takes the vote at every k.
    LabelCleaner : Removes the rows whose labels are likely wrong.

    References
    ----------
    Wilson (1972), "Asymptotic properties of nearest neighbor rules using edited data".

    Examples
    --------
    The "b" at 3 goes, since its three nearest rows are all "a".

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.ENN(n_neighbors=3).fit_resample(X, y)
    >>> X_kept
    [[0], [1], [6], [10], [20], [26], [33]]
    """

    n_neighbors: int = 3


@method
class RENN(Selector):
    """Repeated ENN: edit again and again, until a round removes nothing.

    A removed row never returns or votes again. The rounds do not stop when a class vanishes;
    `min_per_class` acts afterwards. Cost: one neighbour search, then only the rows that lost a
    neighbour are searched again. A removed row's score is the round in which it went.

    Parameters
    ----------
    n_neighbors : int
        The number of voters.

    See Also
    --------
    ENN : One round of majority votes.

    References
    ----------
    Tomek (1976), "An experiment with the edited nearest-neighbor rule".

    Examples
    --------
    The first round removes 8 and 9. The "b" at 5 is then nearest to an "a", and goes in the second.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [5], [8], [9], [20], [21]], list("aabbabb")
    >>> X_kept, y_kept = isel.RENN(n_neighbors=1).fit_resample(X, y)
    >>> X_kept
    [[0], [1], [20], [21]]
    """

    n_neighbors: int = 3


@method
class AllKNN(Selector):
    """Keep the rows that win the vote of their 1, 2, ... and k nearest neighbours.

    Every vote is taken on the whole table. A tie goes to the nearest voter, so k = 2 selects the
    same rows as k = 1. A row's score is the number of votes that it won before it first lost.
    Cost: one neighbour search.

    Parameters
    ----------
    n_neighbors : int
        The largest vote, k.

    See Also
    --------
    ENN : One round of majority votes.

    References
    ----------
    Tomek (1976), "An experiment with the edited nearest-neighbor rule".

    Examples
    --------
    The "b" at 3 goes, and so does the "a" at 6, which wins the vote of three but not that of one.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.AllKNN(n_neighbors=3).fit_resample(X, y)
    >>> X_kept
    [[0], [1], [10], [20], [26], [33]]
    """

    n_neighbors: int = 3


@method
class MENN(Selector):
    """Modified ENN: keep a row only if its k neighbours, and all tied with the k-th, agree.

    Choice made here: a row without neighbours is removed. Cost: one neighbour search, and an enemy
    search for the rows with a tie.

    Parameters
    ----------
    n_neighbors : int
        The number of neighbours that must agree, k.

    See Also
    --------
    ENN : One round of majority votes.

    References
    ----------
    Hattori and Takahashi (2000), "A new edited k-nearest neighbor rule in the pattern
    classification problem".

    Examples
    --------
    The "b" at 20 goes, since one of its two nearest rows is the "a" at 11.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.MENN(n_neighbors=2).fit_resample(X, y)
    >>> X_kept
    [[0], [1], [3], [6], [11], [26], [33]]
    """

    n_neighbors: int = 3


@method
class RNG(Selector):
    """Remove the rows that are outvoted in the relative neighbourhood graph.

    Two rows are joined unless a third is strictly nearer to both than they are to each other.
    Choice made here: in the second vote each row votes once, and the row itself does not.
    Cost: quadratic time, more where many distances tie, in linear memory.

    Parameters
    ----------
    order : {1, 2}
        With 2, a row that loses gets a second vote, in which the graph neighbours of its
        same-class neighbours take part too.

    References
    ----------
    Sánchez, Pla and Ferri (1997), "Prototype selection for the nearest neighbour rule through
    proximity graphs".

    Examples
    --------
    On a line, a row is joined to the next on each side. Both outvote the "b" at 3. At 6 they tie,
    and the nearer is that "b".

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.RNG().fit_resample(X, y)
    >>> X_kept
    [[0], [1], [10], [20], [26], [33]]
    """

    order: Literal[1, 2] = 1


@method
class MoCS(Selector):
    """Model class selection: remove the rows that mislead more neighbours than they help.

    A row that is nobody's neighbour stays. A row's score is its credits less its blames. Cost: one
    neighbour search.

    Parameters
    ----------
    n_neighbors : int
        The number of neighbours that each row credits or blames.

    References
    ----------
    Brodley (1993), "Addressing the selective superiority problem: automatic algorithm/model class
    selection".

    Examples
    --------
    The "b" at 3 goes: it is the nearest row of the "a" at 6, and of no "b".

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.MoCS().fit_resample(X, y)
    >>> X_kept
    [[0], [1], [6], [10], [20], [26], [33]]
    """

    n_neighbors: int = 1


@method
class TomekLinks(Selector):
    """Remove pairs of rows of different classes that are each other's nearest neighbour.

    Choices made here: both rows of a link go, unless `sampling_strategy` spares one's class; and
    only the single nearest neighbour counts, not rows that tie with it. Cost: one neighbour search.

    See Also
    --------
    OSS : Condenses in favour of one class, then cuts Tomek links.

    References
    ----------
    Tomek (1976), "Two modifications of CNN"; used for cleaning by Kubat and Matwin (1997).

    Examples
    --------
    The "a" at 5 and the "b" at 6 are each other's nearest row.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [5], [6], [10], [11]], list("aaabbb")
    >>> X_kept, y_kept = isel.TomekLinks().fit_resample(X, y)
    >>> X_kept
    [[0], [1], [10], [11]]
    """


@method
class NCR(Selector):
    """Neighbourhood cleaning rule: edit the other classes in favour of one.

    Rows of other classes go if they are outvoted, or if they are neighbours of an outvoted row of
    the protected class. Choice made here: of two smallest classes, the first in the working order
    is protected. Cost: one neighbour search.

    Parameters
    ----------
    n_neighbors : int
        The number of voters.
    threshold_cleaning : float
        The second rule spares classes smaller than this multiple of the protected class.
    protected_class : label
        The class that is kept whole; by default the smallest. A class of one row is passed over
        while two others are left.

    See Also
    --------
    ENN : One round of majority votes.
    OSS : Condenses in favour of one class, then cuts Tomek links.

    References
    ----------
    Laurikkala (2001), "Improving identification of difficult small classes by balancing class
    distribution".

    Examples
    --------
    Every "a" stays, and the "b" at 3 is outvoted.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> X_kept, y_kept = isel.NCR(protected_class="a").fit_resample(X, y)
    >>> X_kept
    [[0], [1], [6], [10], [20], [26], [33]]
    """

    n_neighbors: int = 3
    threshold_cleaning: float = 0.5
    protected_class: Hashable | None = None


@method
class LSSm(Selector):
    """Local set-based smoother: remove the rows that are more harmful than useful.

    A row is useful to each row whose local set holds it, and harmful to each whose nearest enemy it
    is. A row is not in its own local set. Cost: a nearest-enemy search and a pass over same-class
    pairs, in linear memory. A row's score is its usefulness less its harm.

    See Also
    --------
    LSBo : Keeps only the border of what this leaves.

    References
    ----------
    Leyva, González and Pérez (2015), "Three new instance selection methods based on local sets".

    Examples
    --------
    The "b" at 20 is the nearest enemy of five rows, and lies in the local sets of only two.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.LSSm().fit_resample(X, y)
    >>> X_kept
    [[0], [1], [3], [6], [11], [26], [33]]
    """


@method
class FRIS(Selector):
    """Fuzzy-rough instance selection at a given granularity.

    A row's critical value α is the least granularity at which no enemy is alike to it. Rows with
    α up to `granularity` stay. Choice made here: no fixed granularity suits every table, so the
    default is the one that FRPS chooses. Cost: one nearest-enemy search with a given granularity
    and the default t-norm and aggregation; otherwise as FRPS.

    Parameters
    ----------
    granularity : float or "auto"
        Larger values keep more; infinity keeps everything.
    t_norm : {"lukasiewicz", "minimum", "product"}
        How columns combine. The last two refuse the cosine and precomputed metrics.
    aggregation : {"max", "owa"}
        How enemies combine: the worst one, or an ordered weighted average.

    Attributes
    ----------
    granularity_ : float or "inf"
        The granularity that was used.

    See Also
    --------
    FRPS : Chooses the granularity.

    References
    ----------
    Jensen and Cornelis (2010), "Fuzzy-rough instance selection".

    Examples
    --------
    Here α is one over the squared distance to an enemy. So at a granularity of 0.01, the rows that
    are less than 10 from an enemy go.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.FRIS(granularity=0.01).fit_resample(X, y)
    >>> X_kept
    [[0], [1], [3], [6], [26], [33]]
    """

    granularity: float | Literal["auto"] = "auto"
    t_norm: TNorm = "lukasiewicz"
    aggregation: Aggregation = "max"


@method
class FRPS(Selector):
    """Fuzzy-rough prototype selection (SPCAD): FRIS at the most accurate granularity.

    Every distinct critical value α is tried, by leave-one-out 1-NN on the whole table, and the
    median of the best is taken. Choice made here: of two middle values, the lower.
    Cost: quadratic time, linear memory.

    Parameters
    ----------
    t_norm : {"lukasiewicz", "minimum", "product"}
        How columns combine. The last two refuse the cosine and precomputed metrics.
    aggregation : {"owa", "max"}
        How enemies combine: an ordered weighted average, or the worst one.

    Attributes
    ----------
    granularity_ : float or "inf"
        The granularity that was chosen.

    See Also
    --------
    FRIS : Takes a given granularity.

    References
    ----------
    Verbiest, Cornelis and Herrera, "Selección de prototipos basada en conjuntos rugosos difusos".

    Examples
    --------
    The two rows at the border go, and 1-NN on the rest still classifies every row.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> X_kept, y_kept = isel.FRPS().fit_resample(X, y)
    >>> X_kept
    [[0], [1], [3], [6], [26], [33]]
    """

    t_norm: TNorm = "lukasiewicz"
    aggregation: Aggregation = "owa"


@method
class Deduplicator(AnyTargetSelector):
    """Keep one row of each group of exact or near duplicates, for any target or none.

    A group is an original and the rows that repeat it, as `find_duplicates` finds them in the
    working order. It keeps its first row with its commonest label or value, and on a tie the first
    of those rows. With `row_order="given"`, first means first in X. Identifiers are left out,
    and so is free text unless the threshold is 0.

    An outvoted class goes as noise. A row's score is the size of its group. Cost: linear for
    identical rows; with a threshold, at most one neighbour search.

    Parameters
    ----------
    threshold : float
        The largest distance at which a row repeats another. 0 finds identical rows.

    Attributes
    ----------
    n_conflicts_ : int
        The number of groups whose targets differ.

    See Also
    --------
    find_duplicates : Lists the duplicates, also between two tables.

    References
    ----------
    The method is this library's own, and docs/duplicates.md defines it.

    Examples
    --------
    Three rows are at 0, and "a" is their commonest label.

    >>> import isel_rs as isel
    >>> isel.Deduplicator().fit_resample([[0], [0], [0], [5]], ["b", "a", "a", "b"])
    ([[0], [5]], ['a', 'b'])
    """

    threshold: float = 0.0


@method
class LabelCleaner(Selector):
    """Remove the rows whose labels are likely wrong, as `find_label_errors` flags them.

    A vote of the nearest rows, a kernel regression and, on tables, a forest judge each row without
    having seen it or a copy of it. A row's score is the estimated chance that its label is wrong.

    Cost: one search for 31 neighbours, and beyond that linear.

    Parameters
    ----------
    remove : {"flagged", "doubtful"}
        "doubtful" also removes the rows that another class fits nearly as well.
    learn_distance : bool
        Whether a raw table is scaled and weighted afresh, so that of `scale` and `feature_weights`
        only a weight of 0 matters. Embeddings, sparse rows, and cosine and precomputed distances
        are always taken as given.

    Attributes
    ----------
    overlaps_ : bool
        Whether the classes overlap too much to judge.
    noise_rate_ : float
        The share of labels that are taken to be wrong at random, at least 0.01.

    See Also
    --------
    find_label_errors : Scores every row, and suggests a label.

    References
    ----------
    The method is this library's own, and docs/audit.md describes it. The forest is of extremely
    randomised trees: Geurts, Ernst and Wehenkel (2006).

    Examples
    --------
    The row at 12 is labelled "b", in the midst of the "a".

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(30), *range(100, 130)]], ["a"] * 30 + ["b"] * 30
    >>> y[12] = "b"
    >>> X_kept, y_kept = isel.LabelCleaner().fit_resample(X, y)
    >>> [row for row in X if row not in X_kept]
    [[12]]
    """

    remove: Literal["flagged", "doubtful"] = "flagged"
    learn_distance: bool = True
