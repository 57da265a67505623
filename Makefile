# Tools that only the checks need are installed under target/tools.
TOOLS := target/tools
NODE_TOOLS := $(TOOLS)/node_modules/.installed
PYTHON_TOOLS := $(TOOLS)/venv/.installed
NODE_22 := $(TOOLS)/node22/bin/node

.PHONY: run demo receiver test test-e2e lint soak fuzz bench dist

# These targets and `dist` share one build. PROFILE=dev shares that of the tests instead.
PROFILE ?= release

run:
	cargo run --locked --profile $(PROFILE) -- serve

# Shares a file, and shows its event as a receiver verified it.
demo:
	cargo build --locked --profile $(PROFILE) --bins --examples
	cargo run --locked --profile $(PROFILE) --quiet --example demo

# That receiver alone, on 127.0.0.1:9000. It verifies with CAIRN_OUTBOUND_WEBHOOK_SECRET.
receiver:
	cargo run --locked --profile $(PROFILE) --example receiver

test:
	cargo test --locked

# E2E=tests/e2e/NAME.test.mjs runs one file.
E2E ?= $(wildcard tests/e2e/*.test.mjs)
test-e2e: node_modules $(PYTHON_TOOLS) $(NODE_22)
	cargo build --locked
	node --test --test-concurrency=1 --test-reporter=spec $(E2E)

lint: node_modules $(PYTHON_TOOLS)
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	node_modules/.bin/eslint .
	node_modules/.bin/tsc --checkJs
	$(TOOLS)/venv/bin/ruff check --no-cache tests docs
	$(TOOLS)/venv/bin/ruff format --no-cache --check tests

# The data folder is on a small disk that only this run sees. Linux only.
SECONDS ?= 300
SEED ?= 1
soak:
	mkdir -p target/soak/disk
	$(CC) -shared -fPIC -O2 -Wall -Werror -o target/soak/clock.so tests/soak/clock.c
	unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=1g soak target/soak/disk && \
		cargo test --locked --test soak -- "$$PWD/target/soak" $(SECONDS) $(SEED)'

# The property tests and the mutated requests of `make test`, with many more cases.
CASES ?= 20000
fuzz:
	FUZZ_CASES=$(CASES) FUZZ_SEED=$(SEED) cargo test --locked --lib
	FUZZ_CASES=$(CASES) FUZZ_SEED=$(SEED) cargo test --locked --test integration fuzz::

# ONLY=WORD runs the groups whose names hold that word.
bench:
	cargo bench --locked --bench bench -- $(ONLY)

# The release archive, in target/dist. TARGET=aarch64-unknown-linux-gnu builds it for another machine.
BUILT = $(or $(CARGO_TARGET_DIR),target)/$(TARGET)/$(PROFILE:dev=debug)
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ARCHIVE = cairn-$(VERSION)-$(or $(TARGET),$(shell rustc --print host-tuple))
dist:
	cargo build --locked --profile $(PROFILE) $(TARGET:%=--target %)
	rm -rf target/dist/$(ARCHIVE)
	mkdir -p target/dist/$(ARCHIVE)
	cp -R $(BUILT)/cairn README.md CHANGELOG.md docs target/dist/$(ARCHIVE)
	cd target/dist && tar --owner=0 --group=0 -czf $(ARCHIVE).tar.gz $(ARCHIVE) && rm -r $(ARCHIVE)
	cd target/dist && shasum -a 256 $(ARCHIVE).tar.gz | tee $(ARCHIVE).tar.gz.sha256

# Node looks for packages beside the files that import them, or above.
node_modules: $(NODE_TOOLS)
	ln -sfn $(TOOLS)/node_modules $@

$(NODE_TOOLS): tests/e2e/package.json tests/e2e/package-lock.json
	mkdir -p $(TOOLS)
	cp $^ $(TOOLS)
	npm ci --prefix $(TOOLS) --no-audit --no-fund --ignore-scripts
	touch $@

$(PYTHON_TOOLS): tests/e2e/requirements.txt
	python3 -m venv $(TOOLS)/venv
	$(TOOLS)/venv/bin/pip install --quiet --requirement $<
	touch $@

# MCP's conformance suite needs Node 22 or later. Beside an older Node, micromamba installs one.
$(NODE_22):
	if node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)'; \
	then mkdir -p $(@D) && ln -sf "$$(command -v node)" $@; \
	else micromamba create --quiet --yes --prefix "$(CURDIR)/$(TOOLS)/node22" --channel conda-forge 'nodejs>=22'; fi
