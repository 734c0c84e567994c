PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint docs benchmark

demo: .venv/core
	$(BIN)/python site_example/demo.py

test: .venv/dev
	$(BIN)/python -m pytest -n auto --dist loadfile

# Needs Node, for the scripts and styles.
lint: .venv/dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npx --no-install biome ci
	npx --no-install tsc

docs: .venv/dev
	$(BIN)/python tests/support/command_reference.py
	$(BIN)/python tests/support/schemas.py

benchmark: .venv/dev
	$(BIN)/python -m benchmarks $(ARGS)

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable ".[dev]"
	touch $@

node_modules: package.json
	npm install
	touch $@
