PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-torch lint bench

demo: $(BIN)/graphlaw
	mkdir -p build
	$(BIN)/graphlaw optimize examples/training.graph --verify -o build/training.txt

test: .venv/dev
	$(BIN)/pytest -q -n auto

# Without PyTorch, `make test` skips these.
test-torch: .venv/torch
	GRAPHLAW_NEEDS_TORCH=1 $(BIN)/pytest -q -n auto tests/pytorch

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/graphlaw lint rules examples
	$(BIN)/graphlaw fmt --check rules examples

bench: .venv/dev
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/graphlaw: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@

.venv/torch: .venv/dev
	$(BIN)/python -m pip install -q -e '.[dev,torch]'
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
