"""The pictures, the HTML page, and `isel compare`."""

import shlex

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse

import isel_rs as isel
from isel_rs.cli import main
from isel_rs.evaluation.picture import plot_selection
from support.page import Page

ODD_LABELS = ["<script>alert(1)</script>", r"_$\nosuch{$ 猫"]
ODD_COLUMNS = ['"><img src=x>', "$a^$ & b"]


@pytest.fixture
def frame():
    generator = np.random.default_rng(0)
    codes = np.arange(80) % 2
    cells = generator.normal(size=(80, 2)) + 2 * codes[:, None]
    return pd.DataFrame(cells.round(3), columns=["a", "b"]).assign(label=np.array([*"pq"])[codes])


def test_users_text_stays_text(frame, tmp_path):
    X = frame[["a", "b"]].set_axis(ODD_COLUMNS, axis="columns")
    y = frame["label"].map(dict(zip("pq", ODD_LABELS, strict=True)))
    isel.compare(X, y, {"<b>$": "enn"}, 3).report(tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not page.tags & {"script", "b", "link", "a"}
    assert all(text in page.text for text in [*ODD_LABELS, "<b>$"])
    scores, rows = page.pictures
    assert "<b>$" in scores
    assert all(text in rows for text in ODD_LABELS + ODD_COLUMNS)


def test_a_studys_page(frame):
    data = frame[["a", "b"]], frame["label"]
    page = Page(isel.study({"<i>": data, "two": data}, ["enn", "cnn"], 3).to_html())
    assert "i" not in page.tags
    assert "<i>" in page.text
    assert "Friedman p" in page.pictures[1]


def test_two_columns_are_drawn_as_they_are(frame):
    X, y = frame[["a", "b"]], frame["label"]
    removed, kept = plot_selection("cnn", X, y, Figure().add_subplot()).collections
    expected = isel.CNN().fit_resample(X, y)[0].to_numpy()
    assert sorted(kept.get_offsets().tolist()) == sorted(expected.tolist())
    assert len(removed.get_offsets()) == 80 - len(expected)


@pytest.mark.parametrize("size", [10, 70])
def test_kept_and_removed_rows_differ_without_colour(frame, size):
    selector, X = isel.RandomSelector(size=size), frame[["a", "b"]]
    removed, kept = plot_selection(selector, X, frame["label"], Figure().add_subplot()).collections
    crosses, solids = ({p.vertices.tobytes() for p in each.get_paths()} for each in (removed, kept))
    assert len(solids) == 2
    assert not crosses & solids
    few, many = (kept, removed) if size == 10 else (removed, kept)
    assert few.get_zorder() > many.get_zorder()
    assert few.get_sizes().min() >= 2 * many.get_sizes().max()


@pytest.mark.parametrize("kind", ["one", "mixed", "nominal", "constant", "sparse", "precomputed"])
def test_any_table_can_be_drawn(frame, kind):
    numbers = frame[["a", "b"]]
    X = {
        "one": numbers[["a"]],
        "mixed": numbers.where(numbers > -1).assign(c=frame["label"], d=np.nan),
        "nominal": numbers > 1,
        "constant": np.ones((80, 3)),
        "sparse": sparse.csr_array(np.tile(numbers.clip(0), 3)),
        "precomputed": isel.pairwise_distances(numbers),
    }[kind]
    selector = isel.ENN(metric=kind) if kind == "precomputed" else isel.ENN(scale="standard")
    ax = plot_selection(selector, X, frame["label"], Figure().add_subplot())
    points = np.concatenate([each.get_offsets() for each in ax.collections])
    assert points.shape == (80, 2)
    assert np.isfinite(points).all()
    assert (np.ptp(points[:, 0]) > 0) == (kind != "constant")


@pytest.fixture
def run(frame, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame.assign(ward=np.arange(80) // 8).to_csv("my data.csv", index=False, sep=";")

    def run(arguments, status=0):
        assert main(["compare", "my data.csv", "-t", "label", *arguments.split()]) == status
        return capsys.readouterr()

    return run


def test_the_command_agrees_with_python_and_says_how_to_repeat(run, frame, tmp_path):
    out = run("-m enn --set n_neighbors=5 --groups ward --folds 4 --report r.html -o t.csv").out
    X, y, selector = frame[["a", "b"]], frame["label"], isel.ENN(n_neighbors=5, scale="minmax")
    expected = isel.compare(X, y, selector, 4, groups=np.arange(80) // 8).to_frame()
    assert pd.read_csv("t.csv")["kappa"].tolist() == pytest.approx(expected["kappa"].tolist())
    command = next(line.strip() for line in out.splitlines() if "isel select" in line)
    assert command in Page((tmp_path / "r.html").read_text(encoding="utf-8")).text
    assert main([*shlex.split(command)[1:], "-o", "kept.csv"]) == 0
    kept = pd.read_csv("kept.csv", sep=";")
    assert kept["a"].tolist() == selector.fit_resample(X, y)[0]["a"].tolist()


@pytest.mark.parametrize("flag", ["--search=approximate", "--recall=0.9"])
def test_the_command_to_repeat_searches_as_the_comparison_did(run, flag):
    out = run(f"-m enn --folds 2 {flag}").out
    assert flag in next(line for line in out.splitlines() if "isel select" in line).split()


def test_the_commands_splitters(run):
    assert "6 folds (RepeatedStratifiedKFold)" in run("-m enn,cnn --folds 3 --repeats 2").out
    assert "3 folds (TimeSeriesSplit)" in run("-m enn --folds 3 --time-order").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--report absent/r.html", "folder does not exist"),
        ("--set n_neighbours=3", "Did you mean 'n_neighbors'"),
        ("--groups wart", "no column 'wart'"),
        ("--folds 81", "number of labelled rows"),
    ],
)
def test_the_commands_errors(run, arguments, message):
    assert message in run(f"-m enn {arguments}", status=1).err
