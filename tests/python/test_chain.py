"""Chain: stages in one geometry, reported in the original rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import isel_rs as isel
from isel_rs import reference
from support.strategies import Recipe, cases, rules

pytestmark = pytest.mark.filterwarnings("ignore::isel_rs.ScaleWarning")

X, y = Recipe(200, ("smooth", "smooth", "tenths")).make()
STAGES = ["ENN", "ATISA1", "ATISA2", "ICIS", "RandomSelector", "DROP3", isel.Chain(["ENN", "ENN"])]


@given(cases(), rules(), st.lists(st.sampled_from(STAGES), min_size=1, max_size=3))
def test_it_equals_the_reference(case, rules, stages):
    chain = isel.Chain(stages, **case.options, **rules)
    expected = reference.select(chain, case.X, case.y)
    assert np.array_equal(chain.fit(case.X, case.y).sample_indices_, expected)


def test_reasons_and_scores_come_from_the_last_stage_that_saw_the_row():
    edited = isel.ENN().explain(X, y)
    chain = isel.Chain([isel.ENN(), isel.RandomSelector(size=20)])
    table, first = chain.explain(X, y), edited["kept"]
    assert set(table["reason"][~first]) == {"noise"}
    assert set(table["reason"][first]) == {"selected", "unsampled"}
    assert np.array_equal(table["score"][~first], edited["score"][~first])
    assert np.isnan(table["score"][first]).all()
    assert chain.stages_ == [
        {"method": "ENN", "n_kept": first.sum()},
        {"method": "RandomSelector", "n_kept": 20},
    ]


def test_a_last_budget_holds_the_chains_safeguards():
    chain = isel.Chain(["ENN", isel.BudgetSelector(size=15)], min_per_class=4).fit(X, y)
    assert len(chain.sample_indices_) == 15
    assert np.bincount(y[chain.sample_indices_]).min() >= 4


def test_stages_name_classes_by_label_and_stay_unfitted():
    names, stage = np.array(["x", "y", "z"])[y], isel.BudgetSelector(size={"x": 1, "y": 2, "z": 3})
    _, kept = clone(isel.Chain(["ENN", stage])).fit_resample(X, names)
    assert sorted(kept) == list("xyyzzz")
    isel.Chain([stage]).fit(X, names)
    assert not hasattr(stage, "sample_indices_")


def test_a_stage_may_repeat_a_shared_option_but_not_change_it():
    stages = [isel.ENN(scale="minmax"), "ATISA2"]
    assert isel.Chain(stages, scale="minmax").fit(X, y).scale_ == "minmax"
    with pytest.raises(ValueError, match=r"Chain\(\[...\], scale='minmax'\)"):
        isel.Chain(stages).fit(X, y)


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ([], "at least one"),
        ("ENN", "must be a list"),
        (["ENNN"], "no method 'ENNN'"),
        ([isel.ENN(n_neighbors=0)], "in ENN, invalid n_neighbors"),
    ],
)
def test_bad_stages_are_named(stages, message):
    with pytest.raises(ValueError, match=message):
        isel.Chain(stages).fit(X, y)
