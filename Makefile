PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/installed
	@$(BIN)/signkeeper start

test: .venv/installed-test
	$(BIN)/pytest -q -n 4 --dist worksteal

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typecheck $(BIN)/lint-imports --no-logo

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "signkeeper needs Python 3.11 or later: make PYTHON=python3.12 …")'
	@echo "Installing into .venv; this takes a minute, once."
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@$(BIN)/python -m compileall -q bot core
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@$(BIN)/python -m compileall -q bot core
	@touch $@ .venv/installed
