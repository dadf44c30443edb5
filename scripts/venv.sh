# shellcheck shell=bash
# Sourced by the other scripts. Sets $root, and puts the project's .venv, made if need be, on PATH.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=${PYTHON:-python3}

if [ ! -e "$root/.venv/bin/pip" ]; then
    "$python" -m venv "$root/.venv"
fi
export VIRTUAL_ENV=$root/.venv PATH=$root/.venv/bin:$PATH
pip install --quiet "pip>=25.1" # for dependency groups

# install_into FOLDER REQUIREMENT...: a new environment that holds these and nothing else.
install_into() {
    "$python" -m venv --without-pip "$1"
    pip --python "$1/bin/python" install --quiet --no-compile "${@:2}"
}

# Moves to an empty folder outside the checkout, which is removed on exit.
enter_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
}

# For checks that need the code only to build and run.
build_unoptimised() {
    export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target/unoptimised}
    export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off
}
