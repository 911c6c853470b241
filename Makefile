# Each target sets up what it needs in .venv. Choose an interpreter with PYTHON=/path/to/python.
VERSION := $(shell cat .python-version)
BIN := .venv/bin
READY := .venv/ready

# The full version of an interpreter, or nothing if it does not run or is not supported.
version = $(filter $(VERSION).%,$(shell "$(1)" -V 2>/dev/null))
VENV_VERSION := $(call version,$(BIN)/python)
# .venv is made anew if its Python is gone, unsupported or not the chosen one, or if it was moved,
# which stops its scripts from starting.
KEEP := $(and $(VENV_VERSION),$(shell test ! -e $(BIN)/pip && echo no-pip || $(BIN)/pip -V 2>/dev/null))
ifdef PYTHON
KEEP := $(and $(KEEP),$(filter $(VENV_VERSION),$(call version,$(PYTHON))))
else
PYTHON = $(firstword $(foreach name,python3 python$(VERSION) python,$(if $(call version,$(name)),$(name))))
endif

.PHONY: run test lint check reproduce-all bench new-venv

run: $(READY)
	$(BIN)/crc3d run ORL theta=2

test: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4

check: $(READY)
	$(BIN)/crc3d check

reproduce-all: .venv/eos-ready
	$(BIN)/crc3d reproduce

# For example: make bench BENCH="--quick targets". See docs/performance.md.
bench: .venv/bench-ready .venv/eos-ready
	$(BIN)/python -m benchmarks $(BENCH)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The real path, since PYTHON may lie in the .venv that is about to be removed.
new-venv:
	$(if $(call version,$(PYTHON)),,$(error crc3d needs Python $(VERSION). Name one with PYTHON=/path/to/python))
	python="$$("$(PYTHON)" -c 'import os, sys; print(os.path.realpath(sys.executable))')" \
		&& rm -rf .venv && "$$python" -m venv .venv

$(READY): pyproject.toml $(if $(KEEP),,new-venv)
	@test -e $(BIN)/pip || $(BIN)/python -m ensurepip --default-pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@

.venv/bench-ready: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[bench]"
	touch $@

# pip compiles eos-py. If it cannot, the work goes on and says that it left out the Surrey model.
.venv/eos-ready: $(READY)
	-$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[eos]" && touch $@
