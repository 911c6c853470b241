# Each target sets up what it needs in .venv. Choose an interpreter with PYTHON=python3.12.
PYTHON ?= $(shell for python in python3 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 13))' 2>/dev/null \
	&& echo $$python && break; done)
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test lint check reproduce-all bench

run: $(READY)
	$(BIN)/crc3d run ORL theta=2

test: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4

check: $(READY)
	$(BIN)/crc3d check

reproduce-all: $(READY)
	$(BIN)/crc3d reproduce

# For example: make bench BENCH="--quick targets". See docs/performance.md.
bench: .venv/bench-ready
	$(BIN)/python -m benchmarks $(BENCH)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(READY): pyproject.toml
	$(if $(PYTHON),,$(error crc3d needs Python 3.11 or 3.12. Name it with PYTHON=/path/to/python))
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@

.venv/bench-ready: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[bench]"
	touch $@
