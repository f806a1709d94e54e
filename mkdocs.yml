site_name: fourfold
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: null
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Start:
      - index.md
      - tutorial.md
      - which-analysis.md
      - coming-from.md
  - Guides:
      - guides/files.md
      - guides/compare-groups.md
      - guides/trials.md
      - guides/equivalence.md
      - guides/association.md
      - guides/meta-analysis.md
      - guides/planning.md
      - guides/report.md
      - guides/eleven-points.md
      - guides/other-samplers.md
      - gallery.md
  - Models:
      - models/priors.md
      - models/means.md
      - models/robust.md
      - models/anova.md
      - models/association.md
      - models/meta-analysis.md
      - models/intentions.md
      - models/planning.md
      - models/engine.md
  - Reference:
      - results.md
      - command-line.md
      - api.md
      - limits.md
      - validation.md
      - speed.md
      - contributing.md
