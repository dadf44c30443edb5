"""The package's modules import each other without cycles, and only from lower layers."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import isel_rs

LAYERS = {
    "basics": "_core _lazy _stored _help _messages _text _blocks _html _execution _catalogue",
    "containers": "_tables",
    "files": "io",
    "data set": "_options _reading _dataset _bridge _scale_check _training _search _prototypes "
    "_inference neighbors index",
    "selector": "_fitted _estimator _explain _class_shares _bare_selector _selector duplicates "
    "label_errors",
    "methods": "methods _handover _weighting",
    "classifiers": "classifiers",
    "reference": "reference",
    "cluster": "dask",
    "evaluation": "evaluation",
    "command": "cli __main__",
}
"""Lowest first. A module may import from its own layer and from lower ones."""
LEVELS = {part: level for level, parts in enumerate(LAYERS.values()) for part in parts.split()}


def sources():
    """The text of each module, by its file's dotted path, such as isel_rs.io.__init__."""
    root = Path(isel_rs.__file__).parent
    files = [*root.rglob("*.py"), root / "_core.pyi"]
    return {
        ".".join(file.relative_to(root.parent).with_suffix("").parts): file.read_text("utf-8")
        for file in files
    }


def imported_names(path, text):
    """Every dotted name imported anywhere in a module, also by `require` or `import_module`."""
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                package = path.split(".")[: -node.level] if node.level else []
                module = ".".join(filter(None, [*package, node.module]))
                yield from (f"{module}.{alias.name}" for alias in node.names)
            case ast.Call(
                func=ast.Name("require" | "import_module") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(str(name)), *_],
            ):
                yield name


def import_graph(texts):
    """For each module, the modules of the package that it imports."""
    modules = {path: path.removesuffix(".__init__") for path in texts}
    known = set(modules.values())
    return {
        modules[path]: {
            name if name in known else name.rpartition(".")[0]
            for name in imported_names(path, text)
            if name.partition(".")[0] == "isel_rs"
        }
        for path, text in texts.items()
    }


def part_of(module):
    return module.split(".")[1]


GRAPH = import_graph(sources())
EDGES = [(module, other) for module in GRAPH.keys() - {"isel_rs"} for other in GRAPH[module]]


def test_no_import_cycle():
    TopologicalSorter(GRAPH).prepare()


@pytest.mark.parametrize(
    ("path", "planted"),
    [
        ("_options", "if TYPE_CHECKING:\n    from isel_rs._dataset import Dataset"),
        ("methods.search", "def late():\n    from isel_rs.methods import selectors"),
        ("reference.arrays", "from . import edition"),
        ("io.errors", "require('isel_rs.io.files', 'cli')"),
    ],
)
def test_a_planted_cycle_is_found(path, planted):
    texts = sources()
    texts[f"isel_rs.{path}"] += planted
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(texts)).prepare()


def test_every_module_has_a_layer():
    assert {part_of(module) for module in GRAPH.keys() - {"isel_rs"}} == LEVELS.keys()


def test_no_module_imports_from_a_higher_layer():
    upward = [(a, b) for a, b in EDGES if b == "isel_rs" or LEVELS[part_of(b)] > LEVELS[part_of(a)]]
    assert not upward


def test_the_reference_shares_no_selection_code():
    """One module reads the caller's containers and selector for it, and nothing imports it.

    The methods' descriptors give it the names and defaults of the options, and `_help` shortens
    the signatures of its public functions.
    """
    crossing = {
        (a, b) for a, b in EDGES if (part_of(a) == "reference") != (part_of(b) == "reference")
    }
    entry = "isel_rs.reference.estimators"
    descriptors = {(each, "isel_rs._catalogue") for each in (entry, "isel_rs.reference.catalogue")}
    public = ("estimators", "catalogue", "duplicates", "label_errors")
    helps = {(f"isel_rs.reference.{each}", "isel_rs._help") for each in public}
    readers = {(entry, "isel_rs._tables"), (entry, "isel_rs.methods")}
    assert crossing == readers | descriptors | helps
