# Paths are relative to nbs/, where a link to this file stands.
project:
  type: website

format:
  html:
    toc: true
    html-math-method: mathml

website:
  title: growfields
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - index.ipynb
      - section: Guides
        contents:
          - guides/your_scans.ipynb
          - guides/report.ipynb
          - guides/traits.ipynb
          - guides/beyond_the_paper.ipynb
      - section: Results
        contents: results/*.ipynb
      - section: Reference
        contents:
          - api/core.ipynb
          - api/scans.ipynb
          - { section: Geometry, contents: api/geometry/*.ipynb }
          - { section: Files, contents: api/io/*.ipynb }
          - { section: Data sets, contents: api/datasets/*.ipynb }
          - { section: Preparing scans, contents: api/prepare/*.ipynb }
          - section: The model
            contents:
              - api/model/fitting.ipynb
              - api/model/settings.ipynb
              - api/model/ends.ipynb
              - api/model/frames.ipynb
              - api/model/field.ipynb
              - api/model/flow.ipynb
              - api/model/batches.ipynb
              - api/model/loss.ipynb
              - api/model/optimiser.ipynb
              - api/model/training.ipynb
              - api/model/tissue.ipynb
              - api/model/densify.ipynb
              - api/model/timeline.ipynb
              - api/model/organs.ipynb
              - api/model/forecast.ipynb
              - api/model/following.ipynb
              - api/model/next_leaves.ipynb
              - api/model/plant.ipynb
              - api/model/storage.ipynb
          - { section: Traits, contents: api/traits/*.ipynb }
          - { section: Figures, contents: api/viz/*.ipynb }
          - { section: Evaluation, contents: api/evaluation/*.ipynb }
          - section: Commands
            contents:
              - api/cli.ipynb
              - api/job.ipynb
              - api/check.ipynb
              - api/results.ipynb
              - api/report.ipynb
              - api/package.ipynb

metadata-files: [nbdev.yml]
