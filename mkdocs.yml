site_name: conjucheck
# Its pages then also open from a folder, with no server.
use_directory_urls: false
theme: {name: readthedocs, highlightjs: false}
nav:
  - index.md
  - Tutorials: [tutorial-prior.md, tutorial-model.md, tutorial-trial.md]
  - Priors: [families.md, priors.md, model-priors.md, trials.md]
  - Models and samplers: [models.md, checking.md, integration.md, verdict.md, sbc.md, studies.md, suite.md]
  - Input and output: [command-line.md, files.md, reports.md]
  - Reference: [python.md, benchmarks.md, architecture.md, credits.md]
hooks: [docs/front_page.py]
exclude_docs: "*.py"
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            merge_init_into_class: true
            show_root_heading: true
            show_source: false
            show_bases: false
