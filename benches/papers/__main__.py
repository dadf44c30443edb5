"""Rerun the experiments of the three papers, and those behind docs/choosing.md."""

import argparse
from dataclasses import replace
from pathlib import Path

import atisa
import choosing
import frps
import icis
from bench import SMALL, Bench

PARTS = {
    "atisa": atisa.run,
    "icis": icis.run,
    "frps": frps.run,
    "frps-quick": frps.run_without_search,
    "frps-variants": frps.run_variants,
    "choosing": choosing.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python benches/papers", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds uci/ and keel/")
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, help="frps-quick leaves out the four search methods"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("target/papers"),
        help="for pictures, and the finished folds that a later run reuses (default: %(default)s)",
    )
    parser.add_argument(
        "--published",
        type=Path,
        help="the folder of atisa_paper.csv and frps_paper.csv (default: DATA/../reference)",
    )
    parser.add_argument("--jobs", type=int, default=1, help="threads (default: 1)")
    parser.add_argument("--small", action="store_true", help="of the KEEL sets, the 39 small only")
    args = parser.parse_args()
    if not all((args.data / name).is_dir() for name in ("uci", "keel")):
        parser.error(f"{args.data} does not hold uci/ and keel/")
    bench = Bench(args.data, args.published or args.data / ".." / "reference", args.out, args.jobs)
    if args.small:
        bench = replace(bench, keel_sets=SMALL)
    for part in args.only or [name for name in PARTS if name != "frps-quick"]:
        print(f"\n# {part}\n")
        PARTS[part](bench)


if __name__ == "__main__":
    main()
