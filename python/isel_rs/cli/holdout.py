"""`--holdout`: what a selection costs each kind of model, on rows that had no part in it."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from isel_rs._selector import Selector
from isel_rs._text import aligned, count, printable
from isel_rs.cli.data import Contents
from isel_rs.evaluation import NO_SELECTION, Comparison, Scores
from isel_rs.evaluation.fold import Fold, Subset
from isel_rs.evaluation.lineup import Lineup
from isel_rs.evaluation.models import MODELS, StockModel
from isel_rs.evaluation.problem import Problem
from isel_rs.evaluation.protocol import Protocol
from isel_rs.evaluation.rendering.layout import number
from isel_rs.evaluation.scores import random_name
from isel_rs.evaluation.scoring import Scoring
from isel_rs.evaluation.splits import with_unlabelled
from isel_rs.io.source import Rows

_METHOD = "The selection"
_TITLES = {NO_SELECTION: "all rows", _METHOD: "selected", random_name(_METHOD): "as many at random"}
_MEASURES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "neg_log_loss": "log-loss",
    "r2": "R²",
    "neg_root_mean_squared_error": "RMSE",
}


def strata(data: Contents) -> pd.Series:
    """What `split` draws by: the classes, or one stratum for all rows that have a value."""
    assert data.y is not None
    return data.y if data.has_classes else data.y * 0


def split(y: pd.Series, share: float, seed: int, groups: Rows | None = None) -> tuple[Rows, Rows]:
    """Training and held-out rows, drawn class by class, and in whole groups if there are any."""
    codes = y.factorize()[0]
    shuffled = np.random.default_rng(seed % 2**64).permutation(np.flatnonzero(codes >= 0))
    rows = pd.DataFrame({"code": codes[shuffled], "group": shuffled})
    if groups is not None:
        # Each group is as likely to come first, however many rows it has.
        numbers = np.random.default_rng(seed % 2**64).permutation(groups.max() + 1)
        rows["group"] = numbers[groups[shuffled]]
    rarity = np.bincount(rows["code"]).argsort(kind="stable").argsort()
    rows["stratum"] = rarity[rows["code"]]
    # A group is drawn with its rarest class, and the last of each class stays for training.
    units = rows.groupby("group", sort=groups is not None)["stratum"].agg(["min", "size"])
    sizes = units.groupby("min")["size"]
    ends, totals = sizes.cumsum(), sizes.transform("sum")
    is_drawn = (ends - units["size"] / 2 <= share * totals) & (ends < totals)
    is_held = rows["group"].isin(units.index[is_drawn]).to_numpy()
    if share == 1 or not is_held.any():
        raise ValueError(
            f"--holdout {share:g} leaves no rows to {'select from' if share == 1 else 'test on'}"
            + ("" if groups is None else ", since it holds out whole groups")
        )
    return np.sort(shuffled[~is_held]), np.sort(shuffled[is_held])


def report(
    selector: Selector, data: Contents, training: Rows, held_out: Rows, *, weighted: bool = False
) -> str:
    """Each model's scores from every training row, from a selection, and from a random one."""
    protocols = _protocols(selector, data, [(training, held_out)], weighted=weighted)
    shared = {name: getattr(selector, name) for name in ("random_state", "n_jobs", "progress")}
    whole = "" if data.groups is None else ", in whole groups,"
    parts = [f"\nHeld out {count(len(held_out), 'row')}{whole} and selected from the rest."]
    with warnings.catch_warnings():
        # The table has been warned about already.
        warnings.simplefilter("ignore", UserWarning)
        lineup = Lineup.of({_METHOD: selector}, shared)
        problem = Problem(data.X, data.y, data.groups, lineup, [*protocols.values()][-1], data.keep)
        if problem.data.options.infers_labels:
            training = with_unlabelled(training, held_out, problem.splits.codes, data.groups)
        fold = Fold(problem, 0, training, held_out)
        try:
            chosen = fold.select(lineup.methods[_METHOD])
        except ValueError as error:
            raise ValueError(
                f"the rows were written, but --holdout could not select from {len(training):,}: "
                f"{error}"
            ) from None
        rival = fold.random_rival(selector, fold.kept_by_class(chosen))
        subsets = dict(zip(_TITLES, (fold.select(None), chosen, fold.select(rival)), strict=True))
        for model, protocol in protocols.items():
            try:
                result = _measured(problem, fold, subsets, protocol)
            except ValueError as error:
                parts.append(printable(f"By {model}: it could not be trained. {error}"))
                continue
            parts += [f"By {model}:", _table(result), *map(printable, result.losses())]
    doubts = Comparison(problem, {}, {}, problem.protocol.scoring.name).doubts()
    return "\n\n".join([*parts, *map(printable, doubts)])


def _protocols(
    selector: Selector, data: Contents, cv: list[tuple[Rows, Rows]], *, weighted: bool
) -> dict[str, Protocol]:
    """By the model's title. 1-NN takes no weights, and the others no precomputed distances."""
    target = "classes" if data.has_classes else "values"
    nearest = Protocol(cv, None, Scoring("accuracy"), target, weighted=weighted)
    protocols = {"1-NN": nearest} if data.has_classes and not weighted else {}
    if selector.metric == "precomputed":
        if not protocols:
            raise ValueError("the rows were written, but --holdout needs classes or features")
        return protocols
    scoring = Scoring("neg_log_loss" if data.has_classes else "r2")
    for name, title in MODELS.items():
        title += ", with the selection's weights" * weighted
        protocols[title] = replace(nearest, estimator=StockModel(name), scoring=scoring)
    return protocols


def _measured(
    problem: Problem, fold: Fold, subsets: dict[str, Subset], protocol: Protocol
) -> Comparison:
    trials = {name: fold.measure(subset, protocol) for name, subset in subsets.items()}
    trials[problem.constant] = fold.constant_trial(protocol)
    scores = {name: Scores.of([trial]) for name, trial in trials.items()}
    return Comparison(problem, scores, {}, protocol.scoring.name)


def _table(result: Comparison) -> str:
    measures = [each for each in result[NO_SELECTION].qualities if each in _MEASURES]
    rows = [("", "trained on", "rows", *map(_MEASURES.__getitem__, measures))]
    for name, scores in result.scores.items():
        figures = (_figure(scores.mean(each), each) for each in measures)
        rows.append(("", _TITLES.get(name, name), f"{scores.n_kept[0]:,.0f}", *figures))
    return aligned(rows, "<<>" + ">" * len(measures))


def _figure(value: float, measure: str) -> str:
    if measure.endswith("accuracy"):
        return f"{value:.1%}"
    return number(abs(value) if measure.startswith("neg_") else value, measure)
