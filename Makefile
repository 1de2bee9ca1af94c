# Needs only Python 3.11 and make.
PYTHON ?= python3.11
BIN := .venv/bin

# Through the environment, so that any character survives and no password is echoed.
override SOURCE := $(value SOURCE)
export SOURCE

.PHONY: run test lint pin

run: .venv/run.stamp
	@exec $(BIN)/mspw serve $${SOURCE:+"$$SOURCE"}

test: .venv/dev.stamp
	$(BIN)/pytest $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a change of dependencies in pyproject.toml. ARGS=--upgrade also moves the rest to their newest versions.
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command "make pin"
pin: | $(BIN)/uv
	$(COMPILE) $(ARGS) pyproject.toml --group dev -o requirements-dev.txt
	$(COMPILE) $(ARGS) pyproject.toml --constraint requirements-dev.txt -o requirements.txt

$(BIN)/uv:
	$(MAKE) .venv/dev.stamp

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/run.stamp: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --requirement requirements.txt --editable .
	@touch $@

# Several GB, for the test of `mspw train`, which skips without it.
.venv/train.stamp: .venv/dev.stamp
	$(BIN)/python -m pip install --quiet --constraint requirements-dev.txt --editable '.[train]'
	@touch $@

.venv/dev.stamp: requirements-dev.txt .venv/run.stamp
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.txt
	@touch $@
