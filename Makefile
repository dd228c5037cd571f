PYTHON ?= python3
BIN := .venv/bin
WINDOWS_TESTS ?= $(shell grep -e ^tests -e ^--deselect scripts/windows-tests.txt)

.PHONY: demo test test-windows lint bench system

demo: .venv/installed
	rm -rf demo
	$(BIN)/edibatch init demo --example order-to-cash
	$(BIN)/edibatch -C demo run --flush
	@for file in $$(find demo/out -name '*.edi' | sort); do echo; echo "$$file"; $(BIN)/edibatch show "$$file"; done

test: .venv/installed-dev system
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest -q -n auto --dist worksteal

test-windows: .venv-windows/installed
	.venv-windows/python -m pytest -q -p no:cacheprovider -k "not postgresql" $(WINDOWS_TESTS)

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

.venv-windows/installed: pyproject.toml scripts/windows-setup.sh scripts/windows-packages.txt | $(BIN)/python
	sh scripts/windows-setup.sh
	touch $@
