# Each target first sets up .venv. Choose another interpreter with `make PYTHON=python3.12 ...`.
PYTHON ?= $(shell python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo python3 || echo python3.11)
BIN := .venv/bin

.PHONY: demo test test-lowest lint docs bench

demo: .venv/installed
	$(BIN)/eigenpanel demo -o demo.html

test: .venv/installed-dev
	$(BIN)/pytest -q

# The lowest versions that pyproject.toml allows, with the newest test tools that fit them.
# Those old libraries use names that their own dependencies have since deprecated, and no working
# skfolio accepts so old a SciPy.
test-lowest: .venv/installed-dev
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/uv venv --quiet --python $(BIN)/python "$$scratch/venv"; \
	export VIRTUAL_ENV="$$scratch/venv"; \
	$(BIN)/uv pip install --quiet --resolution lowest-direct -r pyproject.toml --extra dask; \
	$(BIN)/uv pip freeze --quiet >"$$scratch/lowest.txt"; \
	$(BIN)/uv pip install --quiet --constraint "$$scratch/lowest.txt" --editable '.[test]'; \
	"$$VIRTUAL_ENV/bin/pytest" -q -W ignore::DeprecationWarning -k "not skfolio" $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/mkdocs build

bench: .venv/installed-dev
	$(BIN)/python benchmarks/run.py $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
