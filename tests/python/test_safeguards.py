"""The safeguards must not cost the accuracy that the method found."""

import numpy as np
import pytest
from sklearn.base import clone

import isel_rs as isel
from isel_rs import reference

RNG = np.random.default_rng(0)
# A rare class that nothing predicts, so that the best subset has none of it.
X, Y = RNG.random((2400, 8)), (RNG.random(2400) < 0.1).astype(int)
TRAINING, HELD_OUT = (X[:600], Y[:600]), (X[600:], Y[600:])


@pytest.mark.parametrize("rules", [{}, {"min_per_class": 3}, {"sampling_strategy": "majority"}])
@pytest.mark.parametrize(
    "selector", [isel.FRPS(), isel.FRIS(aggregation="owa"), isel.Chain(["FRPS", "FCNN"])], ids=repr
)
def test_rows_given_back_do_not_swamp_a_collapsed_subset(selector, rules):
    alone = clone(selector).set_params(min_per_class=0)
    assert set(alone.fit_resample(*TRAINING)[1]) == {0}

    model = isel.PrototypeClassifier(alone.set_params(**{"min_per_class": 1} | rules)).fit(
        *TRAINING
    )
    kept = model.sample_indices_
    removed = np.setdiff1d(np.flatnonzero(Y[:600] == 0), kept)
    assert set(Y[kept]) == {0, 1}
    assert not model.predict(X[removed]).any()
    if "sampling_strategy" not in rules:  # sparing a class trades accuracy for its recall
        assert model.score(*HELD_OUT) > isel.PrototypeClassifier().fit(*TRAINING).score(*HELD_OUT)
    assert kept.tolist() == reference.select(model.selector_, *TRAINING).tolist()
