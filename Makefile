PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

demo: .venv/installed
	@echo "Without a side:"
	@$(BIN)/topicsum summarize examples/tram.txt
	@echo
	@echo 'With the side "effect on rents":'
	@$(BIN)/topicsum summarize examples/tram.txt --side "effect on rents"

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/installed-dev: setup.cfg constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@ .venv/installed
