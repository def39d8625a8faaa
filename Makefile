PYTHON ?= python3
BIN = .venv/bin
DIR ?= examples
PIP = $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: run test lint pins

run: .venv/installed ## Classify DIR, by default the examples
	$(BIN)/sadm run "$(DIR)"

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins: ## Pin the newest versions that fit every supported Python; needs uv
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate pyproject.toml > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev]'
	touch $@
