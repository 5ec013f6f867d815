# Needs only Python and make: without uv on the PATH, a private copy goes into .tools/.
# uv finds the Python that .python-version names, or downloads it.
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo program test test-fast coverage lint install

demo: program
	@$(BIN)/pressgauge demo

program: | $(UV)
	@$(UV) sync --quiet --inexact --no-dev

test: lint
	$(PYTEST)

test-fast: install
	$(PYTEST) -m "not servers and not slow"

coverage: install
	$(PYTEST) --cov --cov-report=term --cov-report=html

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: | $(UV)
	@$(UV) sync --quiet --all-extras

.tools/bin/uv:
	python3 -m pip install --quiet --target .tools uv || \
		(python3 -m venv .tools && .tools/bin/pip install --quiet uv)
