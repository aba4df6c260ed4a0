"""setup.cfg declares what the package imports, and nothing else."""

import configparser
import re
import sys
from importlib.metadata import packages_distributions

from tests.test_layout import ALLOWED, imported_folders
from tests.tiny import ROOT


def names(requirements):
    return {re.match(r"[\w-]+", line)[0].lower().replace("_", "-") for line in requirements if line.strip()}


def test_requirements_are_the_imports():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    modules = {name for folder in ALLOWED for path in (ROOT / folder).rglob("*.py") for name in imported_folders(path)}
    providers = packages_distributions()
    imported = names(name for module in modules - {*ALLOWED, *sys.stdlib_module_names} for name in providers[module])
    required = names(setup["options"]["install_requires"].splitlines())
    extras = [lines for extra, lines in setup["options.extras_require"].items() if extra != "dev"]
    assert imported - required - names("\n".join(extras).splitlines()) == set()
    assert required - imported == {"tensorboard"}  # which torch.utils.tensorboard imports
