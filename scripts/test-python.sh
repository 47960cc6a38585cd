#!/usr/bin/env bash
# Builds the wheel as `pip install .` does, installs it in a new environment outside the checkout, and checks it there.
# With a binary as its argument, the package's results are compared with that binary's.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
if (($#)); then DEMUR_BINARY=$(realpath "$1") && export DEMUR_BINARY; fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export DEMUR_OFFLINE=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1
cd "$scratch"

python3 -m venv environment
PATH=$scratch/environment/bin:$PATH
pip wheel --no-deps --wheel-dir wheels "$root"
pip install wheels/demur-*-abi3-*.whl
# So far NumPy is the only other package.
python -c 'import demur; assert demur.decide([[0.9, 0.4]], cost=0.2).answers.tolist() == [[1, -1]]'
demur init
demur run demur.toml --dry-run >/dev/null

pip install --requirement "$root/python/requirements.txt"
pytest --quiet -p no:cacheprovider "$root/python/tests"
python -m mypy.stubtest --mypy-config-file "$root/pyproject.toml" demur._demur
cd "$root"
ruff check python
ruff format --check python
mypy python/demur python/tests scripts/benchmark_{python,text}.py
