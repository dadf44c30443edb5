"""The measurements behind docs/choosing.md: flipped labels, and imbalanced classes."""

from bench import SMALL, Bench, outcome, show

import isel_rs as isel

METHODS = """ENN RENN AllKNN MENN RNG MoCS TomekLinks LSSm FRPS CNN RNN MCNN FCNN MSS ATISA1 ATISA2
ATISA3 ICIS IISDC IB3 DROP3 ICF HMNEI CCIS CPruner LSBo RandomSelector"""
NOISE = (0.0, 0.1, 0.2)
LEAST_IMBALANCE = 3
LEAST_CLASS = 10


def run(bench: Bench) -> None:
    flipped_labels(bench)
    imbalanced_classes(bench)


def flipped_labels(bench: Bench) -> None:
    studies = [bench.study(bench.keel(SMALL), METHODS.split(), label_noise=n) for n in NOISE]
    rows = [
        [method, *(f"{s.mean(method):.3f} / {s.mean(method, 'reduction'):.2f}" for s in studies)]
        for method in sorted(studies[0].complete, key=studies[-1].mean, reverse=True)
    ]
    header = ["method", *(f"{share:.0%} flipped" for share in NOISE)]
    show("Accuracy / reduction on the 39 small sets", header, rows)


def imbalanced_classes(bench: Bench) -> None:
    datasets = {}
    for name, (X, y) in bench.keel(SMALL).items():
        counts = y.value_counts().loc[lambda count: count > 0]
        if counts.min() >= LEAST_CLASS and counts.max() >= LEAST_IMBALANCE * counts.min():
            datasets[name] = X, y
    kinds = (isel.ENN, isel.AllKNN, isel.TomekLinks, isel.HMNEI, isel.FRPS, isel.ATISA1)
    methods = [isel.NCR(), isel.OSS()]
    methods += [kind(sampling_strategy=each) for kind in kinds for each in ("all", "majority")]
    study = bench.study(datasets, methods)
    measures = ("balanced_accuracy", "accuracy", "reduction")
    rows = [
        [
            method,
            *(f"{study.mean(method, each):.3f}" for each in measures),
            outcome(study.wilcoxon(method, measure=measures[0]), 0.05),
        ]
        for method in sorted(study.complete, key=lambda m: -study.mean(m, measures[0]))
    ]
    header = ["method", *measures, "against no selection"]
    show(f"{len(datasets)} imbalanced sets", header, rows, ", ".join(datasets))
