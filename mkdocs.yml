site_name: eigenpanel
strict: true
use_directory_urls: false  # so that the built site opens from a folder
theme:
  name: material
  font: false
validation:
  nav: {omitted_files: warn}
  links: {anchors: warn, unrecognized_links: warn}
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - Start: index.md
  - The method: method.md
  - Guides:
      - Stocks: guides/stocks.md
      - Yield curves: guides/yields.md
      - Macro forecasts: guides/macro.md
      - Coming from other tools: other-tools.md
  - Data:
      - files.md
      - preparing.md
      - gaps.md
      - large-data.md
      - saving.md
  - Models:
      - pca.md
      - counting.md
      - interpreting.md
      - regression.md
      - rolling.md
      - forecasting.md
      - risk.md
      - curve.md
  - reports.md
  - Reference:
      - command-line.md
      - conventions.md
      - speed.md
      - limits.md
      - api.md
      - architecture.md
