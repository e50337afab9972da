"""A MkDocs hook that makes the README the site's front page."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files


def on_files(files: Files, config: Any) -> Files:
    root = Path(config.config_file_path).parent
    readme = (root / "README.md").read_text(encoding="utf-8")
    credits = (root / "validation/data/README.md").read_text(encoding="utf-8")
    readme = re.sub(r"\]\(docs/", "](", readme).replace("validation/data/README.md", "credits.md")
    files.append(File.generated(config, "index.md", content=readme))
    files.append(File.generated(config, "credits.md", content=credits))
    return files
