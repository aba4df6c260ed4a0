import ast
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


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


@pytest.mark.parametrize("package", ALLOWED)
def test_imports_run_one_way(package):
    found = {name for path in (ROOT / package).rglob("*.py") for name in imported_packages(path)}
    assert found & {*ALLOWED, "recipes", "tests"} == ALLOWED[package]


def test_help_does_not_import_torch():
    code = "import sys, topicsum.cli.main; sys.exit('torch' in sys.modules or 'pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_a_users_common_module_is_named(tmp_path):
    (tmp_path / "common.py").write_text("")
    result = subprocess.run([sys.executable, "-c", "import topicsum"], cwd=tmp_path, capture_output=True, text=True)
    assert "common.py hides topicsum's own 'common' package" in result.stderr


def test_shipped_weights_fit_their_budget():
    def megabytes(*names):
        return sum(file.stat().st_size for name in names for file in (ROOT / "topicsum/weights" / name).iterdir()) / 1e6

    assert 0 < megabytes("uss", "salience") < 20
    assert 0 < megabytes("twag") < 5
