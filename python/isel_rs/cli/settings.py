"""The options that all selectors share, and `--set` for the rest."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from isel_rs._messages import suggestion
from isel_rs.cli import values

if TYPE_CHECKING:
    from isel_rs._bare_selector import BareSelector
    from isel_rs._selector import Selector
    from isel_rs.cli.data import Contents


def add_search_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """The settings of any command that searches for neighbours."""
    group = parser.add_argument_group("settings")
    group.add_argument(
        "--scale",
        choices=("minmax", "standard", "none"),
        help="how numeric columns are scaled (default: minmax, but none for embeddings)",
    )
    group.add_argument(
        "--metric",
        choices=("euclidean", "manhattan", "cosine", "hvdm"),
        default="euclidean",
        help="the distance (default: euclidean)",
    )
    group.add_argument(
        "--search",
        choices=("exact", "approximate"),
        help="approximate is far quicker on many wide rows, such as embeddings (default: exact)",
    )
    group.add_argument(
        "--recall",
        type=values.recall,
        help="with --search approximate, which it implies, the share of true neighbours to find "
        "(default: 0.95)",
    )
    group.add_argument("--jobs", type=int, default=-1, help="threads (default: every core)")
    return group


def search_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that `--search` and `--recall` stand for."""
    if args.recall is None:
        return {} if args.search is None else {"search": args.search}
    if args.search == "exact":
        raise ValueError(
            "--recall is for an approximate search, so it cannot go with --search exact"
        )
    return {"search": "approximate", "recall": args.recall}


def add_selector_arguments(parser: argparse.ArgumentParser) -> None:
    group = add_search_arguments(parser)
    group.add_argument(
        "--objective",
        choices=("auto", "accuracy", "balanced"),
        help="with --for knn, which it implies (default: auto, accuracy with no class lost)",
    )
    group.add_argument(
        "--set",
        action="append",
        default=[],
        type=values.setting,
        metavar="NAME=VALUE",
        help="any option of the method, such as n_neighbors=5; see: isel methods METHOD",
    )
    group.add_argument("--seed", type=int, default=0, help="for random choices (default: 0)")


def shared_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that the flags stand for, with those of `--set` on top."""
    settings = {
        "scale": None if args.scale == "none" else args.scale or "minmax",
        "metric": args.metric,
        "random_state": args.seed,
        "n_jobs": args.jobs,
        "unlabelled": args.unlabelled or "error",
    }
    return settings | search_settings(args) | own_flags(args) | dict(args.set)


def settle_target_type(args: argparse.Namespace) -> None:
    """Take `--set target=values` for `--target-type values`, which the reader must know too."""
    if (given := dict(args.set).get("target")) is not None:
        from isel_rs._tables.labels import check_target

        check_target(given)
        args.set = [pair for pair in args.set if pair[0] != "target"]
        args.target_type = args.target_type or (None if given == "auto" else given)
    check_no_target(args)


def check_no_target(args: argparse.Namespace) -> None:
    if args.no_target and (args.target_type or args.unlabelled):
        flag = "--target-type" if args.target_type else "--unlabelled"
        raise ValueError(f"{flag} is about the target, so it cannot go with --no-target")


def own_flags(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that were given for options which only some methods have."""
    given = {"size": args.size, "objective": args.objective}
    return {name: value for name, value in given.items() if value is not None}


def check_options(methods: Sequence[str], settings: Iterable[str]) -> None:
    """Refuse an option that none of these methods has, before anything slow is imported."""
    from isel_rs._bare_selector import BareSelector
    from isel_rs._catalogue import own_options

    known = [option for method in methods for option in own_options(method)]
    known += [field.name for field in fields(BareSelector)]
    for name in settings:
        if name in known:
            continue
        if name == "size":
            advice = "chooses its own size. Give --size without --method, or leave it out"
        elif name == "objective":
            advice = "has no objective. Leave out --objective, or give --for knn and no --method"
        else:
            hint = suggestion(name, known) or f" See: isel methods {methods[0]}"
            advice = f"has no option {name!r}.{hint}"
        raise ValueError(f"{methods[0]} {advice}")


def build_selector(method: str, settings: dict[str, Any]) -> Selector:
    check_options([method], settings)
    from isel_rs.methods import find_selector

    return find_selector(method)(**settings)


def adapt_to_data(selector: BareSelector, data: Contents, args: argparse.Namespace) -> None:
    """Adapt the options to the table. With `--use`, not even an identifier is left out."""
    X, y, weights = data.X, data.y, selector.feature_weights
    if args.use and hasattr(X, "columns") and (weights is None or isinstance(weights, dict)):
        selector.feature_weights = dict.fromkeys(X.columns, 1.0) | (weights or {})
    if (
        args.scale is None
        and "scale" not in dict(args.set)
        and data.source.is_embedding(data.measured)
    ):
        selector.scale = None
    if y is not None and hasattr(selector, "target"):
        selector.target = "classes" if data.has_classes else "values"
    if y is not None and data.has_classes:
        _name_classes(selector, y.dropna().unique().tolist())


def _name_classes(selector: BareSelector, labels: list[Any]) -> None:
    """Let options name classes by their text, whichever type the file's labels have."""
    by_text = {str(label).casefold(): label for label in labels}
    by_text |= {str(label): label for label in labels}

    def label(given: Any) -> Any:
        return by_text.get(str(given), by_text.get(str(given).casefold(), given))

    options = vars(selector)
    if options.get("protected_class") is not None:
        options["protected_class"] = label(options["protected_class"])
    if isinstance(selector.sampling_strategy, list):
        selector.sampling_strategy = [label(each) for each in selector.sampling_strategy]
    if isinstance(options.get("size"), dict):
        options["size"] = {label(key): each for key, each in options["size"].items()}
