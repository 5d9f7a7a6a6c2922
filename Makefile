PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo check test lint bench

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Footfall needs Python 3.11 or later.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[cluster,dev]'
	touch $@

demo: setup
	$(BIN)/footfall demo

check: lint
	$(BIN)/pytest --numprocesses 2 --dist loadgroup tests/unit

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	for script in benchmarks/[a-z]*.py; do PYTHONPATH=tests $(BIN)/python $$script || exit; done
