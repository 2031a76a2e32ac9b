# Each target sets up what it needs in .venv, with the versions pinned in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-lowest lint bench pin

demo: .venv/.product
	@$(BIN)/tuijian demo

# The tests start dozens of Python processes. Without bytecode, each compiles our source again.
test: .venv/.test
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --numprocesses auto --dist loadfile

# In an environment of its own, with each dependency at the lower bound that pyproject.toml gives.
LOWEST := .venv/lowest
TESTS ?= --numprocesses auto --dist loadfile
test-lowest:
	$(PYTHON) -m venv $(LOWEST)
	grep -o '"[a-z][a-z0-9-]*>=[0-9.]*"' pyproject.toml | tr -d '"' | sed 's/>=/==/' > $(LOWEST)/bounds.txt
	$(LOWEST)/bin/python -m pip install --quiet "pip>=25.1"
	$(LOWEST)/bin/python -m pip install --quiet --constraint $(LOWEST)/bounds.txt \
		--editable ".[cluster]" --group test
	$(LOWEST)/bin/python -m pytest $(TESTS)

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

bench: .venv/.bench
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.similarity cost --scale 0.1
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.phrases_speed
	$(BIN)/python -m benchmarks.search speed
	$(BIN)/python -m benchmarks.rules
	$(BIN)/python -m benchmarks.update
	$(BIN)/python -m benchmarks.load
	$(BIN)/python -m benchmarks.load --greedy
	$(BIN)/python -m benchmarks.public
	$(BIN)/python -m benchmarks.boosts
	$(BIN)/python -m benchmarks.live
	$(BIN)/python -m benchmarks.year

# Run it after changing the docstring or the signature of a public call.
.PHONY: api
api: .venv/.product
	$(BIN)/python docs/api_reference.py

# Needs uv. Run it after changing a dependency in pyproject.toml.
pin:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group test --group lint --group bench pyproject.toml -o constraints.txt

.venv/.product: pyproject.toml constraints.txt
	@echo "Setting up .venv. The first time, this takes a minute or two."
	$(PYTHON) -m venv .venv
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable .
	@touch $@

.venv/.test .venv/.lint .venv/.bench: .venv/.%: .venv/.product
	$(INSTALL) --editable ".[cluster]" --group $*
	@touch $@
