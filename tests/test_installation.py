"""The package as users get it: from a wheel, in a place that cannot be written, with an empty cache."""

import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from tests.support.paths import EXAMPLES, ROOT


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs Python on an unpacked wheel, away from the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    # One copy of the kernels takes half the time, and is loaded here as if it came from another machine.
    settings = {"RULETREE_COMPILE": "auto", "NUMBA_CPU_NAME": "generic"}
    subprocess.run(build, cwd=ROOT, check=True, env=os.environ | settings)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    # Files in the caches' places stop even root from writing there.
    for package in (folder / "site").rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    (folder / "home").touch()
    environment = {**os.environ, "PYTHONPATH": str(folder / "site"), "XDG_CACHE_HOME": str(folder / "home")}
    environment.pop("NUMBA_CACHE_DIR", None)

    def run(code, *arguments, **variables):
        check = f"import ruletree, sys; assert ruletree.__file__.startswith({str(folder)!r})\n"
        command = [sys.executable, "-c", check + code, *arguments]
        done = subprocess.run(
            command, cwd=folder, env=environment | variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.xdist_group("wheel")
def test_a_wheel_audits_a_textbook_table_without_the_compiler(installed, tmp_path):
    code = "from ruletree.cli.app import main; assert main(sys.argv[1:]) == 0; print('numba' in sys.modules)"
    assert installed(code, "audit", EXAMPLES / "watermelon_3.0.csv", "-o", tmp_path).endswith("False\n")
    assert "纹理" in (tmp_path / "report.md").read_text("utf-8") + (tmp_path / "rules.csv").read_text("utf-8")


@pytest.mark.xdist_group("wheel")
def test_the_first_run_compiles_nothing_even_where_no_cache_can_be_written(installed, tmp_path):
    code = (
        "from numba.core import event\n"
        "with event.install_recorder('numba:compile') as compiled:\n"
        "    ruletree.audit(sys.argv[1], 'Survived').save(sys.argv[2])\n"
        "    ruletree.fit(sys.argv[1], 'Survived', algorithm='forest').predict(sys.argv[1])\n"
        "    ruletree.fit(sys.argv[1], 'Fare')\n"
        "print({each.data['dispatcher'].py_func.__name__ for _, each in compiled.buffer})"
    )
    assert installed(code, EXAMPLES / "titanic.csv", tmp_path, RULETREE_COMPILE="always") == "set()\n"


@pytest.mark.xdist_group("wheel")
def test_a_wheel_has_every_kernel_compiled(installed):
    package = Path(installed("print(ruletree.__path__[0])").strip())
    source = "".join(file.read_text("utf-8") for file in package.rglob("*.py"))
    called = set(re.findall(r"(?<!def )\brunner\(\s*(\w+)", source))
    compiled = {re.split(r"\.|_[0-9a-f]{12}-", file.name)[1] for file in package.rglob("*.nbi")}
    assert called == compiled


def test_ctrl_c_stops_a_long_fit_and_leaves_the_earlier_model(tmp_path):
    (model := tmp_path / "model.json").write_text("earlier")
    arguments = ["fit", EXAMPLES / "titanic.csv", "--algorithm", "forest", "--trees", "10000", "-o", model]
    # Uncompiled, this would take an hour.
    environment = {**os.environ, "RULETREE_COMPILE": "never"}
    with subprocess.Popen(
        [sys.executable, "-m", "ruletree", *arguments], stderr=subprocess.PIPE, env=environment
    ) as fit:
        try:
            fit.stderr.readline()
            time.sleep(1)
            fit.send_signal(signal.SIGINT)
            message = fit.communicate(timeout=60)[1]
        finally:
            fit.kill()
    assert (fit.returncode, model.read_text()) == (130, "earlier")
    assert b"Traceback" not in message


@pytest.mark.xdist_group("wheel")
def test_mypy_sees_the_api_of_a_wheel(installed, tmp_path):
    mistakes = {
        "ruletree.fitt('a.csv')": "attr-defined",
        "ruletree.fit('a.csv', max_dept=3)": "call-arg",
        "ruletree.fit('a.csv', max_depth='three')": "arg-type",
        "ruletree.fit('a.csv', algorithm='carts')": "arg-type",
        "ruletree.RuleTreeRegressor(costs='a:b=2')": "call-arg",
        "model.to_sequel()": "attr-defined",
        "model.to_sql(shap='view')": "call-arg",
        "model.rules[0].confidense": "attr-defined",
    }
    sound = [
        "import ruletree",
        "model: ruletree.Model = ruletree.fit('a.csv', 'y', max_depth=3, ignore=['id'], separator=';')",
        "rule: ruletree.Rule = model.simplify('compact', 'a.csv', max_rules=5).rules[0]",
        "audit: ruletree.Audit = ruletree.audit('a.csv', model=model, protected='sex')",
        "ruletree.RuleTreeClassifier(algorithm='cart').fit([[1]], [1]).model_.to_sql(shape='view')",
    ]
    (script := tmp_path / "script.py").write_text("\n".join([*sound, *mistakes]))
    # Other libraries are left unread, which makes this quick.
    (settings := tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = skip\nfollow_imports_for_stubs = False\n"
        "[mypy-ruletree.*]\nfollow_imports = normal\n"
    )
    code = "import mypy.api; print(mypy.api.run(sys.argv[1:])[0])"
    said = installed(code, "--config-file", settings, "--cache-dir", os.devnull, script)
    found = re.findall(r"(\w+\.pyi?):(\d+): error: .*\[([\w-]+)\]", said)
    assert found == [
        ("script.py", str(line), error) for line, error in enumerate(mistakes.values(), len(sound) + 1)
    ], said
