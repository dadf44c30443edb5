"""The Python examples of each page run from top to bottom. Rust examples are doctests.

ISEL_REDRAW=1 also replaces the pictures of the worked examples.
"""

import ast
import importlib
import json
import os
import re
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from isel_rs._catalogue import CATALOGUE

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
IMAGES = ROOT / "docs/images"
EXAMPLE = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"```.*?```|`.*?`", re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:|#)([^)#\s]+)")


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(read(page))], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = read(page), {"__name__": "example"}
    for example in EXAMPLE.finditer(text):
        # The padding makes a traceback point at the line of the page.
        padding = "\n" * text.count("\n", 0, example.start(1))
        exec(compile(padding + example[1], page, "exec"), names)

    if page.parent.name == "examples":
        shown = [Path(link).name for link in LINK.findall(text) if link.endswith(".png")]
        assert shown
        assert sorted(shown) == sorted(drawn.name for drawn in tmp_path.glob("*.png"))
        if os.environ.get("ISEL_REDRAW"):
            for name in shown:
                shutil.copyfile(name, IMAGES / name)


def test_the_readmes_selections_beat_random_at_every_size(tmp_path, monkeypatch, capsys):
    script, picture = str(IMAGES / "score_against_size.py"), tmp_path / "picture.png"
    monkeypatch.setattr(sys, "argv", [script, str(picture)])
    runpy.run_path(script)
    printed = re.findall(r"([\d.]+)%", capsys.readouterr().out)
    # By model, selected or random, and size; the last size is all rows.
    scores = np.array(printed, float).reshape(2, 2, -1)[:, :, :-1]
    assert (scores[:, 0] > scores[:, 1]).all()
    assert picture.exists()


@pytest.mark.parametrize("module", ["isel_rs", "isel_rs.dask", "isel_rs.reference"])
def test_the_api_reference_lists_every_public_class_and_function(module):
    package = importlib.import_module(module)
    public = {name for name in package.__all__ if callable(getattr(package, name))}
    prefix = re.escape(f"{module}.".removeprefix("isel_rs."))
    assert set(re.findall(rf"(?m)^   {prefix}(\w+)$", read(ROOT / "docs/api.rst"))) == public


def test_the_readme_lists_every_page():
    listed = {ROOT / link for link in LINK.findall(read(PAGES[0]).partition("## The manual")[2])}
    only_on_the_site = {ROOT / "docs/index.md", ROOT / "docs/changelog.md"}
    assert set(PAGES[1:]) - listed == only_on_the_site


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = LINK.findall(CODE.sub("", read(page)))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("entry", CATALOGUE.values(), ids=CATALOGUE)
def test_the_table_of_methods_has_the_cores_family_and_defaults(entry):
    line = re.search(rf"(?m)^\| `{entry.name}`.*", read(ROOT / "docs/methods.md"))[0]
    _, family, _, listed, *_ = (cell.strip() for cell in line.split("|")[1:])
    settings = re.sub(r"\bk=", "n_neighbors=", listed.replace("`", ""))
    keywords = ast.parse(f"f({settings})", mode="eval").body.keywords
    defaults = {keyword.arg: ast.literal_eval(keyword.value) for keyword in keywords}
    assert (family, json.loads(json.dumps(defaults))) == (entry.family, entry.defaults)
