"""Run the tutorials, and keep the figures that they save: python docs/draw_figures.py [PAGE]..."""

import contextlib
import re
import shutil
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parent

for page in [Path(name).resolve() for name in sys.argv[1:]] or DOCS.glob("tutorial-*.md"):
    code = re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(DOCS.parent / "validation/data", folder, dirs_exist_ok=True)
        exec("\n".join(code), {})
        for figure in Path().glob("*.svg"):
            shutil.copy(figure, DOCS / "figures")
