# Needs Python 3.11 to 3.13 and nothing else: uv is installed into .tools, and the project into .venv.
PYTHON ?= python3
UV := .tools/bin/uv

.PHONY: setup demo test test-bertopic lint docs

setup: $(UV)
	$(UV) sync --locked

demo: setup
	.venv/bin/wadai demo

test: setup
	.venv/bin/pytest -n 2 --dist loadfile

# An environment of its own keeps torch out of .venv. The test downloads the embedding model.
test-bertopic:
	$(PYTHON) -m venv .tools/bertopic
	.tools/bertopic/bin/pip install --quiet torch==2.13.0 --editable '.[bertopic]' hypothesis psutil pytest
	.tools/bertopic/bin/pytest tests/e2e/test_bertopic.py

lint: setup
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

docs: setup
	.venv/bin/python -m tests.support.settings_page > docs/settings.md

# Debian's Python may have pip without venv, and others venv without pip.
$(UV):
	$(PYTHON) -m pip install --quiet --upgrade --target .tools uv \
		|| { $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv; }
