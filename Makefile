PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

.PHONY: run test test-screens test-firefox test-deployment test-published lint benchmark

run: $(READY)
	$(BIN)/streamlit run app.py

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal -m "not screens and not deployment and not published"

test-screens: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal -m screens

test-firefox: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal --firefox -m "not chromium and not screens and not deployment" tests/browser

test-deployment: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal -m deployment

test-published: $(READY)
	$(BIN)/pytest -m published

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(READY)
	$(BIN)/python -m benchmarks

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed; try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e ".[dev]"
	touch $@
