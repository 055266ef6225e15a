"""Print the oldest releases that pyproject.toml allows, as constraints for pip."""

import re
import tomllib
from pathlib import Path

pyproject = Path(__file__).parents[1] / "pyproject.toml"
project = tomllib.loads(pyproject.read_text(encoding="utf-8"))["project"]
for group in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in group:
        if bound := re.fullmatch(r"([\w-]+)>=([\d.]+)", requirement):
            print(f"{bound[1]}=={bound[2]}")
