PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
SOURCES := $(shell find src/tapeline assets resources sensors dbt_like_sql -type f -not -name '*.pyc' | sort)
# The editable install is a tree of links, so it is made again whenever a source file comes or goes.
LINKED := .venv/linked-$(firstword $(shell echo $(SOURCES) | cksum))

.PHONY: install demo ui test test-slow lint docs

install: $(LINKED)

demo: install
	$(BIN)/tapeline demo

ui: install
	$(BIN)/tapeline ui

test: install
	$(BIN)/pytest -q -n 2 --dist loadgroup -m "not slow"

test-slow: install .venv/neural .venv/deployment
	$(BIN)/pytest -q -n 2 --dist loadfile -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python docs/generate.py

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]" --config-settings editable_mode=strict
	touch $@

# What the slow tests need to train a tiny transformer and load its release back.
.venv/neural: .venv/installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[neural]" datasets --config-settings editable_mode=strict
	touch $@

# What they need to start a Dask cluster, and to keep Dagster's records in PostgreSQL.
.venv/deployment: .venv/installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[cluster,postgres]" --config-settings editable_mode=strict
	touch $@

$(LINKED): .venv/installed
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e . --config-settings editable_mode=strict
	rm -f .venv/linked-*
	touch $@
