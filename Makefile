PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
TYPESCRIPT := npx --yes --package typescript@5.9 tsc
ESBUILD := npx --yes esbuild@0.28.2 --minify --charset=utf8 --log-level=warning
CHAT := api/quoth/web/chat
AS_JSON := node --print 'JSON.stringify(fs.readFileSync(0, "utf8").trim())'
# Takes the names of a module and of its stylesheet.
BUILD_CHAT = css=$$($(ESBUILD) $(CHAT)/$(2).css) && $(ESBUILD) $(CHAT)/$(1).js \
	--bundle --format=esm --define:STYLES="$$(printf %s "$$css" | $(AS_JSON))"
STALE := { echo "The chat's bundles are out of date. Run make bundle."; exit 1; }

.PHONY: serve build devserver publish test test-install check bundle check-bundle format bench screenshot pin

serve: build
	$(BIN)/quoth serve $(if $(PORT),--port $(PORT))

build: .venv/base
	$(BIN)/quoth build

devserver: .venv/base
	$(BIN)/quoth serve --watch $(if $(PORT),--port $(PORT))

publish: .venv/base
	$(BIN)/quoth publish $(if $(DEST),--to "$(DEST)")

# Tests spend much of their time waiting on sockets, so more processes than cores are quicker.
test: .venv/dev
	$(BIN)/pytest --numprocesses 4 --dist worksteal

test-install: .venv/dev
	$(BIN)/pytest tests/test_install.py -m unpinned

check: .venv/dev check-bundle
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(TYPESCRIPT) --allowJs --checkJs --noEmit --strict --noUnusedLocals \
		--target esnext --module esnext $(CHAT)/main.js $(CHAT)/later.js $(CHAT)/globals.d.ts \
		api/quoth/web/preview.js

bundle:
	$(call BUILD_CHAT,main,chat) --outfile=$(CHAT)/bundle.min.js
	$(call BUILD_CHAT,later,later) --outfile=$(CHAT)/later.min.js

check-bundle:
	$(call BUILD_CHAT,main,chat) | cmp - $(CHAT)/bundle.min.js || $(STALE)
	$(call BUILD_CHAT,later,later) | cmp - $(CHAT)/later.min.js || $(STALE)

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
	command -v chromium-headless-shell || command -v chromium || command -v chromium-browser \
		|| command -v google-chrome || $(BIN)/playwright install chromium \
		|| echo "No Chromium, so its tests will be skipped."
	touch $@
