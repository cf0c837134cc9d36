# `python .ci/site` builds the site. Paths are relative to nbs/, where a link to this file stands.
# In a sidebar, a pattern stands for every page that it matches and that is not listed earlier.
# The top bar links to the first page of each sidebar.
project:
  type: website
  resources: [theme/*.js, images/*]

format:
  html:
    theme:
      light: [default, theme/styles.scss, theme/light.scss]
      dark: [default, theme/styles.scss, theme/dark.scss]
    respect-user-color-scheme: true
    highlight-style: github
    toc: true
    toc-depth: 2
    html-math-method: mathml
    html-table-processing: none
    grid: { sidebar-width: 260px, body-width: 900px, margin-width: 200px }
    include-in-header:
      - text: <script defer src="/theme/figures.js"></script>
      - text: <script type="module" src="/theme/search.js"></script>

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
    right: # the build adds the address of our own source, from GITHUB_REPOSITORY
      - { text: The paper, href: "https://github.com/Joaquin-Gajardo/growfields" }
  sidebar:
    - id: course
      title: Course
      contents: [course/index.ipynb, "course/0*", course/real_plants.ipynb, "course/*"]
    - id: guides
      title: Guides
      contents:
        - guides/your_scans.ipynb
        - guides/unlabelled_scans.ipynb
        - guides/phone_scans.ipynb
        - guides/trays.ipynb
        - guides/report.ipynb
        - guides/correcting_labels.ipynb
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
        - results/curves.ipynb
        - results/speed.ipynb
        - results/segmentation.ipynb
        - results/methods.ipynb
        - results/table*
        - results/*
    - id: reference
      title: Reference
      contents: [reference/index.ipynb] # the build adds the sections of that notebook
    - id: chapters
      title: How it works
      collapse-level: 1
      contents:
        - api/core.ipynb
        - api/scans.ipynb
        - { section: Geometry, contents: [api/geometry/*] }
        - { section: Files, contents: [api/io/series.ipynb, api/io/*] }
        - { section: Data sets, contents: [api/datasets/index.ipynb, api/datasets/*] }
        - { section: Preparing scans, contents: [api/prepare/*, api/prepare/*/*] }
        - { section: The model, contents: [api/model/fitting.ipynb, api/model/*] }
        - section: Frames
          contents:
            - api/model/frames/ends.ipynb
            - api/model/frames/index.ipynb
            - api/model/frames/forms.ipynb
            - api/model/frames/timeline.ipynb
            - api/model/frames/*
        - section: The field
          contents:
            - api/model/field/siren.ipynb
            - api/model/field/flow.ipynb
            - api/model/field/batches.ipynb
            - api/model/field/loss.ipynb
            - api/model/field/training.ipynb
            - api/model/field/*
        - { section: Forecasts, contents: [api/model/forecast/trends.ipynb, api/model/forecast/*] }
        - { section: Training networks, contents: [api/learning/*] }
        - section: Traits
          contents:
            - api/traits/tables.ipynb
            - api/traits/plants.ipynb
            - api/traits/shapes.ipynb
            - api/traits/leaves.ipynb
            - api/traits/stems.ipynb
            - api/traits/fruit.ipynb
            - api/traits/shadows.ipynb
            - api/traits/sigmoids.ipynb
            - api/traits/evidence.ipynb
            - api/traits/curves.ipynb
            - api/traits/views.ipynb
            - api/traits/measured.ipynb
            - api/traits/modelled.ipynb
            - api/traits/rates.ipynb
            - api/traits/growth.ipynb
            - api/traits/*
        - { section: Figures, contents: [api/viz/*] }
        - section: Many plants
          contents:
            - api/batch/experiment.ipynb
            - api/batch/comparison.ipynb
            - api/batch/columns.ipynb
            - api/batch/design.ipynb
            - api/batch/observed.ipynb
            - api/batch/contrast.ipynb
            - api/batch/bounds.ipynb
            - api/batch/paces.ipynb
            - api/batch/effects.ipynb
            - api/batch/genotypes.ipynb
            - api/batch/answer.ipynb
            - api/batch/cautions.ipynb
            - api/batch/*
        - { section: Evaluation, contents: [api/evaluation/*] }
        - { section: Other methods, contents: [api/evaluation/baselines/*] }
        - { section: Benchmarks, contents: [api/benchmarks/*] }
        - { section: Commands, contents: [api/cli/main.ipynb, api/cli/*] }
        - { section: Jobs and reports, contents: [api/*, api/*/*, api/*/*/*] }
