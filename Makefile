PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
TYPESCRIPT := npx --yes --package typescript@5.9 tsc

.PHONY: serve build devserver publish test check format bench screenshot pin

serve: build
	$(BIN)/quoth serve $(if $(PORT),--port $(PORT))

build: .venv/base
	$(BIN)/quoth build

devserver: .venv/base
	$(BIN)/quoth serve --watch $(if $(PORT),--port $(PORT))

publish: .venv/base
	$(BIN)/quoth publish $(if $(DEST),--to "$(DEST)")

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

check: .venv/dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(TYPESCRIPT) --allowJs --checkJs --noEmit --strict --noUnusedLocals \
		--target esnext --module esnext api/quoth/web/chat/main.js

format: .venv/dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bench: .venv/dev
	$(BIN)/python -m bench $(if $(DATA),--data "$(DATA)") $(ONLY)

screenshot: .venv/dev build
	$(BIN)/python -m bench.screenshot

pin: .venv/dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade \
		--quiet --no-header --no-annotate --output-file constraints.txt

.venv/base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/dev: .venv/base
	$(INSTALL) ".[dev]"
	command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install chromium || echo "No Chromium, so its tests will be skipped."
	touch $@

.venv/semantic: .venv/base
	$(INSTALL) ".[semantic]"
	touch $@
