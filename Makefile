# The first that is 3.11 or later, and so has tomllib. On EL9, python3 is 3.9.
PYTHON ?= $(firstword $(foreach name,python3 python3.11 python3.12,\
	$(shell $(name) -c 'import tomllib' 2>/dev/null && echo $(name))) python3)
BIN := .venv/bin
# One more than there are cores, since many tests wait on a screen or a server.
WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(8, os.cpu_count() + 1))')

.PHONY: run test test-live lint bench screenshots

run: .venv/installed
	$(BIN)/negotop $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal

test-live: .venv/installed-dev
	CONDOR_LAB=23 $(BIN)/python -m tests.lab test
	CONDOR_LAB=25 $(BIN)/python -m tests.lab test

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

screenshots: .venv/installed-dev
	$(BIN)/python -m screenshots.make
	$(BIN)/python -m screenshots.page

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch .venv/installed $@
