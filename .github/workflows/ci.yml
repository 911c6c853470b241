name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      # ORL is always checked. On a runner that holds other sets, set the variable CRC3D_DATA.
      - run: bash .ci/run
        env:
          CRC3D_DATA: ${{ vars.CRC3D_DATA }}

  test:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          # This job compiles eos-py, and so tests models in its format.
          - { os: ubuntu-latest, extras: "dev,eos" }
          - { os: ubuntu-24.04-arm, extras: dev }
          - { os: macos-latest, extras: dev }
          - { os: windows-latest, extras: dev }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - run: python -m pip install --editable ".[${{ matrix.extras }}]"
      - run: crc3d check
      - run: python -m pytest --numprocesses auto --maxprocesses 4
        env:
          OPENBLAS_NUM_THREADS: "1"
          # The tests read and write their own files as UTF-8.
          PYTHONUTF8: "1"
