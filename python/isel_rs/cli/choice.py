"""Which method `isel select` runs, and whether it can honour the other flags."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from isel_rs.cli.settings import shared_settings

if TYPE_CHECKING:
    from isel_rs._bare_selector import BareSelector

_DEFAULT = "CoresetSelector"


def chosen_method(args: argparse.Namespace) -> tuple[str, dict[str, Any]]:
    """The method's name in the catalogue, and its settings."""
    from isel_rs._catalogue import method_name

    settings = shared_settings(args)
    if args.method:
        return method_name(args.method), settings
    if args.model == "knn" or flag_for_knn(args):
        return "BudgetSelector" if "size" in settings else "AutoSelector", settings
    return _DEFAULT, settings


def flag_for_knn(args: argparse.Namespace) -> str | None:
    """A flag that implies `--for knn`, since only the methods for it can honour the flag."""
    from isel_rs._catalogue import own_options

    if args.method or args.model:
        return None
    settings = shared_settings(args)
    for name in own_options("AutoSelector"):
        if name in settings:
            return f"--set {name}" if name in dict(args.set) else f"--{name}"
    if settings["metric"] == "precomputed":
        return "--set metric=precomputed"
    return "--groups" if args.groups and not args.holdout and "size" not in settings else None


def check_needs(selector: BareSelector, args: argparse.Namespace) -> None:
    """Refuse, before the table is read, a flag that the method cannot honour."""
    from isel_rs._catalogue import CATALOGUE

    ours, name = selector._needs(), type(selector).__name__
    if flag := flag_for_knn(args):
        name += f", which {flag} asks for,"
    flags = (
        (args.weights is not None, "gives no weights for --weights", "gives_weights", True),
        (args.keep is not None, "cannot honour --keep", "uses_keep", True),
        (args.no_target, "needs classes, so it cannot take --no-target", "classes", False),
        (args.target_type == "values", "needs classes, not values", "classes", False),
    )
    for is_given, refusal, need, wanted in flags:
        if is_given and getattr(ours, need) != wanted:
            able = [each for each in CATALOGUE.values() if getattr(each.needs, need) == wanted]
            raise ValueError(f"{name} {refusal}. These can: {', '.join(e.name for e in able)}")
    if args.no_target and args.holdout:
        raise ValueError("--holdout needs a target to measure models on. Leave out one of the two")
    if args.groups and args.holdout is None and not ours.uses_groups:
        raise ValueError(
            f"--groups would have no effect, since {name} holds no rows out. Use it with "
            "--for knn and no --size, or with --holdout; --ignore leaves a column out"
        )
