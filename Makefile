PYTHON ?= python$(shell cat .python-version)
DEFINITIONS ?= definitions.py
BIN := .venv/bin
PLAIN := .venv/plain
export DAGSTER_DISABLE_TELEMETRY := 1

# Tests of Spark, object storage, PostgreSQL and the UI skip unless `make integration` has run.
.PHONY: integration demo test plain lint ui bench quality

demo: .venv/.has-core
	$(BIN)/entropy-assets demo

test: .venv/.has-test
	$(BIN)/pytest -n 2

# An install with no extra, which also gets a newer Dagster than `dg` allows: the demo, from the
# checkout and from outside it, and the tests of the assets.
plain: .venv/.has-integration
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(PLAIN)
	$(BIN)/uv pip install --quiet --python $(PLAIN) --compile-bytecode .
	$(PLAIN)/bin/python -m entropy_assets demo --out $(PLAIN)/from-checkout
	cd $(PLAIN) && bin/entropy-assets demo
	$(BIN)/uv pip install --quiet --python $(PLAIN) --compile-bytecode ".[test]"
	$(PLAIN)/bin/pytest -n 2 tests/dagster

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
	$(BIN)/python benchmarks/serving.py
	$(BIN)/python benchmarks/files.py
	$(BIN)/python benchmarks/wide.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/entities.py

quality: .venv/.has-bench
	$(BIN)/python benchmarks/quality.py $(TABLES)
	$(BIN)/python benchmarks/models.py $(TABLES) $(if $(EBM),--ebm $(EBM))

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
