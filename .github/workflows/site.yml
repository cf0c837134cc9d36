name: Site
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
concurrency: pages
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
      - run: micromamba create --yes --quiet --name quarto -c conda-forge quarto=1.9
      - run: pip install --editable ".[dev]"
      - name: Fetch the public scans, for the pictures of real plants
        continue-on-error: true
        shell: python
        run: |
          from growfields.datasets.public import plant_names, trackplant3d
          for name in plant_names():
              trackplant3d(name)
      - run: micromamba run --name quarto "$pythonLocation/bin/python" .ci/site
      - uses: actions/upload-pages-artifact@v4
        with:
          path: _docs
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.publish.outputs.page_url }}
    steps:
      - id: publish
        uses: actions/deploy-pages@v5
