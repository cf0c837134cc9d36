# `python .ci/site` builds the site. Paths are relative to nbs/, where a link to this file stands.
# In a sidebar, a pattern stands for every page that it matches and that is not listed earlier.
# The top bar links to the first page of each sidebar.
project:
  type: website
  resources: [theme/figures.js, images/*]

format:
  html:
    theme: [default, theme/styles.scss]
    highlight-style: github
    toc: true
    toc-depth: 2
    html-math-method: mathml
    html-table-processing: none
    grid: { sidebar-width: 260px, body-width: 900px, margin-width: 200px }
    include-in-header:
      - text: <script defer src="/theme/figures.js"></script>

website:
  title: growfields
  favicon: theme/leaf.svg
  page-navigation: true
  page-footer: >-
    growfields is an independent implementation of the GrowFields method, under the MIT licence.
  navbar:
    logo: theme/leaf.svg
    logo-alt: A leaf
    search: true
  sidebar:
    - id: course
      title: Course
      contents: [course/index.ipynb, "course/0*", course/real_plants.ipynb, "course/*"]
    - id: guides
      title: Guides
      contents:
        - guides/your_scans.ipynb
        - guides/unlabelled_scans.ipynb
        - guides/report.ipynb
        - guides/traits.ipynb
        - guides/experiments.ipynb
        - guides/settings.ipynb
        - guides/gpu.ipynb
        - guides/[!a]*
        - guides/*
    - id: results
      title: Results
      contents:
        - results/accuracy.ipynb
        - results/speed.ipynb
        - results/segmentation.ipynb
        - results/methods.ipynb
        - results/table*
        - results/*
    - id: reference
      title: Reference
      collapse-level: 1
      contents:
        - api/core.ipynb
        - api/scans.ipynb
        - { section: Geometry, contents: [api/geometry/*] }
        - { section: Files, contents: [api/io/series.ipynb, api/io/*] }
        - { section: Data sets, contents: [api/datasets/index.ipynb, api/datasets/*] }
        - { section: Preparing scans, contents: [api/prepare/*, api/prepare/*/*] }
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
            - api/model/*
        - { section: Traits, contents: [api/traits/tables.ipynb, api/traits/*] }
        - { section: Figures, contents: [api/viz/*] }
        - { section: Many plants, contents: [api/batch/*] }
        - { section: Other methods, contents: [api/baselines/*] }
        - { section: Evaluation, contents: [api/evaluation/*] }
        - { section: Commands, contents: [api/cli/main.ipynb, api/cli/*] }
        - { section: Jobs and reports, contents: [api/*, api/*/*, api/*/*/*] }
