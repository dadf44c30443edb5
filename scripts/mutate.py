"""Change one operator at a time in a sample of the core, and list the changes that no test notices.

    .venv/bin/python scripts/mutate.py --count 30

It works on a copy of the last commit. A survivor is a gap in the tests, or changes only the speed.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SWAPS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "=="}
SWAPS |= {"&&": "||", "||": "&&", "+": "-", "-": "+", "+=": "-=", "-=": "+="}
OPERATOR = re.compile(rf"(?<=[\w)\]] )({'|'.join(map(re.escape, SWAPS))})(?= )")
BUILD = "cargo rustc --quiet --lib --features python --crate-type cdylib"
PYTHON_TESTS = """equals_reference neighbours_equal_reference budget auto chain learned_weights
explain classic_methods invariants determinism"""
ENVIRONMENT = {"CARGO_PROFILE_DEV_DEBUG": "0", "CARGO_PROFILE_DEV_OPT_LEVEL": "1"}
ENVIRONMENT |= {"PYO3_BUILD_EXTENSION_MODULE": "1", "PYTHONPATH": "python"}


@dataclass(frozen=True)
class Mutant:
    path: Path
    line: int
    before: str
    after: str


def mutants(folder: Path) -> list[Mutant]:
    found = []
    for path in sorted(folder.rglob("*.rs")):
        lines = path.read_text().partition("#[cfg(test)]\nmod tests {")[0].splitlines()
        for number, line in enumerate([] if "tests" in str(path) else lines, 1):
            for match in OPERATOR.finditer(line.partition("//")[0]):
                after = line[: match.start()] + SWAPS[match[0]] + line[match.end() :]
                found.append(Mutant(path, number, line, after))
    return found


def passes(command: str) -> bool:
    options = {"env": os.environ | ENVIRONMENT, "capture_output": True}
    return subprocess.run(["timeout", "600", *command.split()], **options).returncode == 0


def verdict() -> str:
    if not passes(BUILD):
        return "does not compile"
    shutil.copy("target/debug/libisel_rs.so", "python/isel_rs/_core.abi3.so")
    files = " ".join(f"tests/python/test_{name}.py" for name in PYTHON_TESTS.split())
    checks = (f"{sys.executable} -m pytest -x {files}", "cargo test --profile checked --lib")
    return "SURVIVED" if all(map(passes, checks)) else "caught"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=["src/select", "src/neighbors"])
    parser.add_argument("--count", type=int, default=10, help="mutants in each folder")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as copy:
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[1], copy], check=True)
        os.chdir(copy)
        if verdict() != "SURVIVED":
            sys.exit("The tests fail without any change.")
        for folder in options.folders:
            for mutant in random.Random(options.seed).sample(mutants(Path(folder)), options.count):
                source = mutant.path.read_text()
                lines = source.split("\n")
                lines[mutant.line - 1] = mutant.after
                mutant.path.write_text("\n".join(lines))
                print(
                    f"{verdict()}: {mutant.path}:{mutant.line}: {mutant.after.strip()}", flush=True
                )
                mutant.path.write_text(source)


if __name__ == "__main__":
    main()
