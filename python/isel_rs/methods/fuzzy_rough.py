"""Editing by fuzzy-rough sets: keep the rows that no enemy resembles."""

from typing import Literal

from isel_rs._selector import Selector, method

TNorm = Literal["lukasiewicz", "minimum", "product"]
Aggregation = Literal["owa", "max"]


@method
class FRIS(Selector):
    """Fuzzy-rough instance selection at a given granularity.

    Jensen and Cornelis (2010), "Fuzzy-rough instance selection".

    A row's critical value α is the least granularity at which no enemy is alike to it. Rows with
    α up to `granularity` stay. Choice made here: no fixed granularity suits every table, so the
    default is the one that FRPS chooses. Cost: one nearest-enemy search with a given granularity
    and the default t-norm and aggregation; otherwise as FRPS.

    Parameters
    ----------
    granularity : float or "auto", default="auto"
        Larger values keep more; infinity keeps everything.
    t_norm : {"lukasiewicz", "minimum", "product"}, default="lukasiewicz"
        How columns combine. The last two refuse the cosine and precomputed metrics.
    aggregation : {"max", "owa"}, default="max"
        How enemies combine: the worst one, or an ordered weighted average.
    """

    granularity: float | Literal["auto"] = "auto"
    t_norm: TNorm = "lukasiewicz"
    aggregation: Aggregation = "max"


@method
class FRPS(Selector):
    """Fuzzy-rough prototype selection (SPCAD): FRIS at the most accurate granularity.

    Verbiest, Cornelis and Herrera, "Selección de prototipos basada en conjuntos rugosos difusos".

    Every distinct critical value α is tried, by leave-one-out 1-NN on the whole table, and the
    median of the best is taken. Choice made here: of two middle values, the lower.
    Cost: quadratic time, linear memory.

    Parameters
    ----------
    t_norm : {"lukasiewicz", "minimum", "product"}, default="lukasiewicz"
        How columns combine. The last two refuse the cosine and precomputed metrics.
    aggregation : {"owa", "max"}, default="owa"
        How enemies combine: an ordered weighted average, or the worst one.
    """

    t_norm: TNorm = "lukasiewicz"
    aggregation: Aggregation = "owa"
