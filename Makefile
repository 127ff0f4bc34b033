PYTHON ?= python3
DEFINITIONS ?= definitions.py
BIN := .venv/bin
LOWEST := .venv/lowest
export DAGSTER_DISABLE_TELEMETRY := 1

# Tests of Spark, object storage, PostgreSQL and the UI skip unless `make integration` has run.
.PHONY: integration demo test lowest lint ui bench quality

demo: .venv/.has-core
	$(BIN)/entropy-assets demo

test: .venv/.has-test
	$(BIN)/pytest -n 2

# A plain install of the lowest version of each dependency: the demo, from the checkout and from
# outside it, and the tests that need no extra.
lowest: .venv/.has-integration
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --compile-bytecode ".[test]"
	$(LOWEST)/bin/python -m entropy_assets demo --out $(LOWEST)/from-checkout
	cd $(LOWEST) && bin/entropy-assets demo
	$(LOWEST)/bin/pytest -n 2

integration: .venv/.has-integration

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ui: .venv/.has-ui
	mkdir -p .dagster
	printf 'telemetry:\n  enabled: false\nnux:\n  enabled: false\n' > .dagster/dagster.yaml
	DAGSTER_HOME="$(CURDIR)/.dagster" PATH="$(CURDIR)/$(BIN):$$PATH" dg dev --python-file $(DEFINITIONS) --working-directory . --host 127.0.0.1

bench: .venv/.has-bench
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/entities.py

quality: .venv/.has-bench
	$(BIN)/python benchmarks/quality.py $(TABLES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# pip takes many minutes to find versions of boto3 and aiobotocore that agree; uv takes seconds.
.venv/.has-integration: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --editable ".[integration,lint,test]"
	touch $@ .venv/.has-lint .venv/.has-test

.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
