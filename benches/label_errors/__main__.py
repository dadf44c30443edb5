"""find_label_errors beside cleanlab. Needs the `bench` dependency group.

cleanlab's results are cached in `--out`.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1]))

import cases
import numpy as np
import pandas as pd
import rivals
from cases import Case
from harness import row, table, times
from sklearn.metrics import average_precision_score, f1_score

import isel_rs as isel

OWN = "isel_rs"


def _results(case: Case, cache: Path) -> dict[str, tuple[list[Any], Any]]:
    found = isel.find_label_errors(case.raw, case.y)
    results = {OWN: ([found["score"]], found["flagged"]), "doubtful": ([], found["doubtful"])}
    theirs = {variant: rivals.run(variant, case, cache) for variant in rivals.VARIANTS}
    return results | {variant: result for variant, result in theirs.items() if result}


def quality(args: argparse.Namespace) -> None:
    every = [*cases.tables(args.data, cases.TUNED, "tuned"), *cases.embeddings(args.data)]
    every += cases.tables(args.data, cases.UNTUNED, "untuned")
    scores = []
    for case in (case for case in every if case.group != "clean"):
        for method, (rankings, flags) in _results(case, args.out).items():
            areas = [average_precision_score(case.is_wrong, ranking) for ranking in rankings]
            area = dict(enumerate(areas))
            scores.append(
                {
                    "group": case.group,
                    "set": case.name,
                    "method": method,
                    "F1": f1_score(case.is_wrong, flags),
                }
                | area
            )
    means = 100 * pd.DataFrame(scores).groupby(["group", "method"]).mean(numeric_only=True)
    means["area"] = means[[0, 1]].max(axis=1)  # the better ranking
    table(
        "Area under the precision-recall curve / F1",
        "data",
        *rivals.VARIANTS,
        OWN,
        "F1 of doubtful",
    )
    for group, part in means.groupby("group"):
        part = part.droplevel("group")
        cells = {name: f"{each['area']:.1f} / {each['F1']:.1f}" for name, each in part.iterrows()}
        row(
            group,
            *(cells.get(name, "") for name in (*rivals.VARIANTS, OWN)),
            f"{part['F1']['doubtful']:.1f}",
        )
    pd.DataFrame(scores).to_csv(args.out / "results.csv")


def clean(args: argparse.Namespace) -> None:
    shares, overlapping = {}, 0
    for path in sorted((args.data / "keel").glob("*.dat")):
        cleaner = isel.LabelCleaner().fit(*isel.load(path))
        shares[path.stem], overlapping = cleaner.reduction_, overlapping + cleaner.overlaps_
    flagged = 100 * pd.Series(shares)
    table("Rows flagged with no noise added, %", "sets", "median", "most", "said to overlap")
    chosen = flagged[f"{cases.TUNED} {cases.UNTUNED}".split()]
    for part, count in ((chosen, ""), (flagged, overlapping)):
        most = ", ".join(f"{name} {share:.1f}" for name, share in part.nlargest(5).items())
        row(len(part), part.median(), most, count)


def small_classes(args: argparse.Namespace) -> None:
    table("Classes of six under 10% noise", "set", "small", "correct rows flagged, %", "F1")
    for case, is_small in cases.small_classes(args.data):
        flags = np.asarray(isel.find_label_errors(case.raw, case.y)["flagged"])
        share = 100 * flags[is_small & ~case.is_wrong].mean()
        row(case.name, case.group, share, 100 * f1_score(case.is_wrong, flags))


def speed(args: argparse.Namespace) -> None:
    table("Seconds on embeddings", "set", "cleanlab from features", OWN, "speed")
    for case in (case for case in cases.embeddings(args.data) if case.group != "clean"):
        seconds = []
        for find in (rivals.from_features, isel.find_label_errors) * 3:
            start = time.perf_counter()
            find(case.X, case.y)
            seconds.append(time.perf_counter() - start)
        theirs, ours = min(seconds[::2]), min(seconds[1::2])
        row(case.name, theirs, ours, times(theirs / ours))


def main() -> None:
    parts = {part.__name__: part for part in (quality, clean, small_classes, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("target/label_errors"))
    parser.add_argument("--only", nargs="*", default=parts, choices=parts)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", UserWarning)
    for name in args.only:
        parts[name](args)


if __name__ == "__main__":
    main()
