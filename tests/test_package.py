"""The package as a whole, and what only a process of its own can show."""

import os
import subprocess
import sys
from importlib.metadata import entry_points
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

import pellucid
from pellucid.__main__ import run


@pytest.fixture
def folder(tmp_path):
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=50)})
    pellucid.RuleNetClassifier().fit(table, (table.x > 0) ^ (table.index < 8)).save(tmp_path / "model.json")
    table.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path


def test_the_command_is_installed_and_the_package_is_typed():
    (script,) = entry_points(group="console_scripts", name="pellucid")
    assert script.load() is run
    assert files("pellucid").joinpath("py.typed").is_file()


def test_every_public_name_can_be_imported():
    assert [getattr(pellucid, name).__name__ for name in pellucid.__all__] == pellucid.__all__


@pytest.mark.parametrize(
    ("argv", "spared"),
    [(["fit", "--help"], {"numpy", "pandas"}), (["predict", "model.json", "rows.csv"], {"numba", "sklearn", "scipy"})],
)
def test_quick_commands_import_no_slow_package(folder, argv, spared):
    script = f"import sys, pellucid.cli; assert pellucid.cli.main({argv}) == 0; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=True)
    assert not spared.intersection(done.stderr.split())


def test_a_closed_pipe_ends_quietly(folder):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pellucid", "predict", "model.json", "rows.csv"]
    done = subprocess.run(command, cwd=folder, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
