PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo install test lint reader

demo: .venv/.product
	$(BIN)/guard demo

install: .venv/.everything

test: lint .venv/.agents
	$(BIN)/pytest

lint: .venv/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rebuilds guard/reader/weights and the fitted models in guard/tracing, from benchmark/training.
reader: .venv/.product
	$(PIP) --editable '.[train]'
	$(BIN)/python -m benchmark.training.recipe

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed")'
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv (a minute or two, once)"
	$(PIP) --editable .
	@touch $@

# The libraries of examples/agents, apart from the guard's own: mem0 needs an older protobuf.
.venv/.agents: examples/agents/requirements.txt examples/agents/constraints.txt
	$(PYTHON) -m venv .venv/agents
	.venv/agents/bin/pip install --quiet --disable-pip-version-check --no-compile \
		--requirement examples/agents/requirements.txt --constraint examples/agents/constraints.txt
	@touch $@

.venv/.everything: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv (a few minutes, once)"
	$(PIP) --editable '.[dev,slack,teams,postgres]'
	@touch $@ .venv/.product
