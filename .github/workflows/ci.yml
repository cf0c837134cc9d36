name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        python: ["3.11", "3.12"]
    container: python:${{ matrix.python }}-bookworm # for Debian's Chromium and Firefox
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run
  demo:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        versions: [lowest, newest]
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.versions == 'lowest' && '3.11' || '3.12' }}
      - if: matrix.versions == 'lowest'
        shell: bash
        run: python .ci/lowest.py > lowest.txt && pip install --requirement lowest.txt
      - run: pip install .
      - run: growfields demo --preset draft -o demo
        working-directory: ${{ runner.temp }}
