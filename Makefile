PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PACKAGING := pyproject.toml setup.py $(wildcard native/*.[ch] native/*.py)

.PHONY: demo test lint bench

demo: $(VENV)/.demo
	$(BIN)/python examples/demo.py

test: $(VENV)/.dev
	$(BIN)/python -m pytest -n auto

# In an environment of its own: an editable install slows every start-up, which flatters ratios.
bench:
	$(PYTHON) -m venv $(VENV)/bench
	$(VENV)/bench/bin/python -m pip install --quiet ".[pygame]" rpyc
	$(VENV)/bench/bin/python benchmarks/run.py $(ROWS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: $(PACKAGING) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[pygame]"
	touch $@

$(VENV)/.dev: $(PACKAGING) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[pygame,arcade,mcp,dev]"
	touch $@ $(VENV)/.demo
