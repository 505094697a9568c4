PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BENCH = $(VENV)/bench-$(shell $(PYTHON) -c "import sys; print(sys.implementation.cache_tag)")
PACKAGING := pyproject.toml setup.py $(wildcard native/*.[ch] native/*.py)
# Only the plugins that the tests use. When pytest finds a plugin for itself, each worker rewrites
# the assertions of that plugin's whole package, such as hypothesis or this one.
PYTEST = PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --disable-plugin-autoload \
	-p xdist.plugin -p pytest_trio.plugin -p _hypothesis_pytestplugin -p crafter_debug._pytest_plugin
PAGE_TOOLS := ../../tests/inspector/node_modules/.bin
TOO_OLD = $(PYTHON) is older than 3.11. Name a newer one, as in: make demo PYTHON=python3.13

.PHONY: demo test test-fast test-page lint bench vsix

demo: $(VENV)/.demo
	$(BIN)/python examples/demo.py

# With bytecode cached, since the tests start hundreds of processes.
test: $(VENV)/.dev tests/dap_client/node_modules
	$(PYTEST) -n auto --dist worksteal -m "not browser"

# Only the quick tests that run within pytest's own process.
test-fast: $(VENV)/.dev
	$(PYTEST) tests -n auto --no-processes -m "not slow and not browser" -rfE

# The inspector's page: its types, its lint, and its tests in Chromium. They leave a picture of each
# state in build/inspector.
test-page: $(VENV)/.dev tests/inspector/node_modules
	cd crafter_debug/_inspector && $(PAGE_TOOLS)/tsc && $(PAGE_TOOLS)/biome ci --error-on-warnings
	$(PYTEST) -n 2 --dist worksteal -m browser tests/inspector

# In an environment of its own: an editable install slows every start-up, which flatters ratios.
bench:
	$(PYTHON) -m venv $(BENCH)
	$(BENCH)/bin/python -m pip install --quiet ".[pygame,ui]" rpyc debugpy playwright
	$(BENCH)/bin/python benchmarks/run.py $(ROWS)

# The extension for VS Code. It needs no environment.
vsix:
	$(PYTHON) editors/build_vsix.py

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Without npm, the one test that needs this skips.
tests/dap_client/node_modules: tests/dap_client/package.json
	-cd tests/dap_client && npm install --silent --no-package-lock --no-audit && touch node_modules

tests/inspector/node_modules: tests/inspector/package.json
	cd tests/inspector && npm install --silent --no-package-lock --no-audit && touch node_modules

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "$(TOO_OLD)")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: $(PACKAGING) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[pygame,ui]"
	touch $@

$(VENV)/.dev: $(PACKAGING) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[pygame,arcade,raylib,mcp,ui,dev]"
	touch $@ $(VENV)/.demo
