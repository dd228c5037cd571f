PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench system

demo: .venv/installed
	rm -rf demo
	$(BIN)/edibatch init demo
	$(BIN)/edibatch -C demo run --flush
	@for file in $$(find demo/out -name '*.edi' | sort); do echo; echo "$$file"; $(BIN)/edibatch show "$$file"; done

test: .venv/installed-dev system
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python benchmarks/run.py

system:
	sh scripts/install-system-packages.sh

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ .venv/installed
