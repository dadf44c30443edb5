"""What `help` and an editor show of every public name, and the examples in the docstrings."""

import ast
import doctest
import inspect
import pydoc
import re
import typing
import warnings
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import isel_rs as isel
import isel_rs.dask
from isel_rs import evaluation
from isel_rs._catalogue import CATALOGUE
from isel_rs.evaluation.picture import plot_selection
from isel_rs.evaluation.statistics import Difference, Ranking
from support.cluster import started

LONGEST_SIGNATURE = 400
SHARED_OPTIONS = {*(field.name for field in fields(isel.Selector)), "target"}
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (isel, isel.dask, isel.reference, evaluation)
    for name in module.__all__
    if callable(getattr(module, name))
} | {each.__name__: each for each in (Difference, Ranking, plot_selection)}
WITH_SIGNATURE = {name: each for name, each in PUBLIC.items() if not name.endswith("Warning")}


def each_of(publics):
    return pytest.mark.parametrize("public", publics.values(), ids=publics)


def sections(public):
    _, *parts = re.split(r"\n\n([A-Z][\w ]+)\n-+\n", inspect.cleandoc(public.__doc__))
    assert len(set(parts[::2])) == len(parts[::2]), "a heading is repeated"
    return dict(zip(parts[::2], parts[1::2], strict=True))


def described(public, *titles):
    """The names that these sections list."""
    text = "\n".join(sections(public).get(title, "") for title in titles)
    entries = re.findall(r"(?m)^(\S.*?)(?: : .*)?$", text)
    return {name.lstrip("*") for entry in entries for name in entry.split(", ")}


def methods_of(public):
    members = inspect.getmembers(public, inspect.isfunction) if inspect.isclass(public) else []
    return [f for name, f in members if name[0] != "_" and f.__module__.startswith("isel_rs")]


@each_of(WITH_SIGNATURE)
def test_signatures_are_short(public):
    for each in (public, *methods_of(public)):
        assert len(str(inspect.signature(each))) <= LONGEST_SIGNATURE


@each_of(WITH_SIGNATURE)
def test_own_options_come_first(public):
    own = described(public, "Parameters")
    shared = described(public, "Other Parameters")
    is_shared = [name in shared for name in inspect.signature(public).parameters]
    assert is_shared == sorted(is_shared)
    assert shared <= SHARED_OPTIONS - own


@each_of(WITH_SIGNATURE)
def test_every_parameter_is_described(public):
    names = {name for name in inspect.signature(public).parameters if name[0] != "_"}
    is_result = public in (evaluation.Comparison, evaluation.Study, evaluation.Scores)
    is_result |= public in (Difference, Ranking)
    titles = ["Attributes"] if is_result else ["Parameters", "Other Parameters"]
    assert described(public, *titles) == names


@each_of(PUBLIC)
def test_an_example_shows_its_result(public):
    examples = doctest.DocTestParser().get_examples(sections(public)["Examples"])
    assert examples[-1].want


@each_of(isel.selectors())
def test_a_selector_names_the_source_that_the_table_of_methods_does(public):
    table = (Path(__file__).parents[2] / "docs/methods.md").read_text(encoding="utf-8")
    row = re.search(rf"(?m)^\| `{public.__name__}`.*", table)[0]
    references = sections(public)["References"]
    assert all(year in references for year in re.findall(r"\b\d{4}\b", row.split("|")[-2]))


@each_of(isel.selectors())
def test_an_editor_shows_the_options_and_defaults_that_help_does(public):
    """An editor reads the class as a dataclass, in which keyword-only fields come last."""
    (definition,) = ast.parse(inspect.getsource(public)).body
    declared = [
        (node.target.id, ast.literal_eval(node.value))
        for node in definition.body
        if isinstance(node, ast.AnnAssign) and node.target.id[0] != "_"
    ]
    parameters = inspect.signature(public).parameters.values()
    assert declared == [(p.name, p.default) for p in parameters if p.kind != p.KEYWORD_ONLY]
    assert {name for name, _ in declared} == CATALOGUE[public.__name__].defaults.keys()


def test_help_opens_with_the_methods_own_option():
    assert "ENN(n_neighbors=3,*,metric=" in re.sub(r"[\s|]", "", pydoc.plaintext.document(isel.ENN))


def test_the_annotations_are_still_there():
    assert typing.get_type_hints(isel.ENN)["n_neighbors"] is int
    assert typing.get_type_hints(isel.kneighbors)["n_neighbors"] is int


@pytest.mark.parametrize(
    "estimator",
    [
        *(cls(unlabelled="infer") for cls in isel.selectors().values()),
        isel.PrototypeClassifier("enn", unlabelled="infer"),
        isel.SelectThenFit("enn", LogisticRegression()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_every_fitted_attribute_is_described(estimator):
    estimator.fit(pd.DataFrame({"x": np.r_[0:10, 90:100] / 10}), np.repeat([0, 1], 10))
    fitted = {name for name in vars(estimator) if re.fullmatch(r"[a-z]\w*_", name)}
    assert fitted <= described(type(estimator), "Attributes")


def docstrings_with_examples():
    """Read from the source, since doctest's finder misses a class that names another module."""
    root = Path(isel.__file__).parent
    for file in sorted(root.rglob("*.py")):
        source = file.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(source)) if ">>>" in source else ():
            is_named = isinstance(node, ast.ClassDef | ast.FunctionDef)
            if is_named and ">>>" in (text := ast.get_docstring(node) or ""):
                yield f"{file.relative_to(root).as_posix()}:{node.name}", text


EXAMPLES = dict(docstrings_with_examples())
ON_A_CLUSTER = [name for name in EXAMPLES if name.startswith("dask/")]


def assert_example_holds(name):
    """It gets no names but those it imports, and may give no warning that it does not catch."""
    test, report = doctest.DocTestParser().get_doctest(EXAMPLES[name], {}, name, None, 0), []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    with warnings.catch_warnings(record=True) as stray:
        warnings.simplefilter("always")
        assert not runner.run(test, out=report.append).failed, "".join(report)
    assert [str(each.message) for each in stray] == []


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name not in ON_A_CLUSTER])
def test_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_example_holds(name)


@pytest.mark.xdist_group("dask")
def test_examples_on_a_cluster():
    assert ON_A_CLUSTER
    with started():
        for name in ON_A_CLUSTER:
            assert_example_holds(name)
