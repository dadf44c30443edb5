"""A million real embeddings: phrases of Debian's dictionaries and manuals, by all-MiniLM-L6-v2.

Needs Debian's dict-gcide, dict-foldoc, dict-jargon, wordnet-base, perl-doc and linux-doc. The texts
are cut at punctuation, and each distinct run of 3 to 20 words is a phrase. Making the rows takes
some minutes, so they are cached in parts.
"""

import gzip
import re
from pathlib import Path

import numpy as np
import wordnet
from numpy.typing import NDArray

CACHE = wordnet.CACHE.with_name("phrases")
N_ROWS = 1_000_000
PART = 50_000
WORDS = range(3, 21)


def sources() -> list[str]:
    names = ("gcide", "foldoc", "jargon")
    packed = [Path(f"/usr/share/dictd/{name}.dict.dz").read_bytes() for name in names]
    folders = [
        wordnet.DICTIONARY.glob("data.*"),
        Path("/usr/share/perl").glob("*/pod/*.pod"),
        Path("/usr/share/doc").glob("linux-doc-*/html/_sources/**/*.rst.txt"),
    ]
    plain = [b"\n\n".join(path.read_bytes() for path in sorted(paths)) for paths in folders]
    return [each.decode(errors="replace") for each in [*map(gzip.decompress, packed), *plain]]


def phrases() -> tuple[list[str], list[int]]:
    """The phrases in a random order, and which source each is from."""
    source_of: dict[str, int] = {}
    for source, text in enumerate(sources()):
        for run in re.split(r"[^a-z'\s-]|\n\s*\n", re.sub("[{}]", "", text.lower())):
            if len(words := re.findall(r"[a-z][a-z'-]*", run)) in WORDS:
                source_of.setdefault(" ".join(words), source)
    texts = list(source_of)
    chosen = [texts[at] for at in np.random.default_rng(0).permutation(len(texts))[:N_ROWS]]
    return chosen, [source_of[text] for text in chosen]


def load() -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """The embeddings and their sources."""
    paths = {start: CACHE / f"{start:07}.npz" for start in range(0, N_ROWS, PART)}
    if missing := [start for start, path in paths.items() if not path.exists()]:
        texts, classes = phrases()
        CACHE.mkdir(parents=True, exist_ok=True)
        for start in missing:
            part = slice(start, start + PART)
            np.savez(paths[start], X=wordnet.embed(texts[part]), y=classes[part])
    parts = [np.load(path) for path in paths.values()]
    return np.concatenate([part["X"] for part in parts]), np.concatenate([p["y"] for p in parts])
