import ast
import configparser
import subprocess
import sys

import pytest

from tests.tiny import ROOT

ALLOWED = {
    "common": {"common"},
    "uss": {"uss", "common"},
    "twag": {"twag", "common"},
    "topicsum": {"topicsum", "uss", "twag", "common"},
}


def imported_folders(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for module in [node.module] if isinstance(node, ast.ImportFrom) else modules:
            top, _, rest = module.partition(".")
            assert top not in ("common", "uss", "twag"), path
            yield inner if top == "topicsum" and (inner := rest.partition(".")[0]) in ALLOWED else top


@pytest.mark.parametrize("folder", ALLOWED)
def test_imports_run_one_way(folder):
    found = {name for path in (ROOT / folder).rglob("*.py") for name in imported_folders(path)}
    assert found & {*ALLOWED, "recipes", "tests"} == ALLOWED[folder]


def test_every_package_is_installed_under_the_one_name():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    folders = (path.parent.relative_to(ROOT) for folder in ALLOWED for path in (ROOT / folder).rglob("__init__.py"))
    names = {".".join(("topicsum", *folder.parts)).replace("topicsum.topicsum", "topicsum") for folder in folders}
    assert set(setup["options"]["packages"].split()) == names


def test_help_does_not_import_torch():
    code = "import sys, topicsum.cli.main; sys.exit('torch' in sys.modules or 'pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_a_program_keeps_its_own_common_folder(tmp_path):
    (tmp_path / "common").mkdir()
    (tmp_path / "common" / "mine.py").write_text("")
    code = "import common.mine, topicsum.common.errors"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


def test_shipped_weights_fit_their_budget():
    assert 0 < sum(file.stat().st_size for file in ROOT.glob("topicsum/weights/*/*")) < 30e6
