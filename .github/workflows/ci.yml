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
    strategy:
      matrix:
        python: ["3.11", "3.12"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      # ORL is always checked. On a runner that holds other sets, set the variable CRC3D_DATA.
      - run: bash .ci/run
        env:
          CRC3D_DATA: ${{ vars.CRC3D_DATA }}
