PYTHON ?= python$(shell cat .python-version)
# The release that the tests pass on. For another, or another build: make demo TORCH=torch
TORCH ?= torch==2.16.0
BIN := .venv/bin

.PHONY: demo screenshot test test-slow lint

demo: .venv/installed
	$(BIN)/aste mine examples/reviews.csv --out out/demo --id-column id --group-by place --overwrite
	@$(BIN)/python -c "import pandas; print(pandas.read_parquet('out/demo/triplets', \
		columns=['review_id', 'place', 'aspect', 'opinion', 'sentiment']).to_string(index=False))"

screenshot: demo
	$(BIN)/python -m docs.screenshot out/demo/report.html docs/report.png

test: .venv/installed
	$(BIN)/python -m pytest -m "not slow"

test-slow: .venv/installed
	$(BIN)/python -m pytest -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "$(TORCH)" --editable ".[dev]"
	touch $@
