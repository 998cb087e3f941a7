import os
import subprocess
import sys
from pathlib import Path

import pytest

from pellucid import load
from pellucid.cli import main
from pellucid.errors import PellucidError
from pellucid.files import atomic_write, check_output

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and /dev")


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "old.txt").write_text("old")
    return path


def test_the_file_appears_only_when_complete(old):
    with atomic_write(old) as out:
        out.write("Возраст\n")
        out.flush()
        assert old.read_text() == "old"
    assert old.read_bytes() == "Возраст\n".encode()


@pytest.mark.parametrize(("raised", "seen"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, PellucidError)])
def test_a_failure_leaves_the_old_file_and_nothing_else(old, raised, seen):
    with pytest.raises(seen), atomic_write(old, binary=True) as out:
        out.write(b"new")
        raise raised
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


KILLED_SAVE = """
import os, resource, signal, sys
from pellucid import load
model = load(sys.argv[1])
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
if sys.argv[3] == "while writing":  # the system kills a process at the byte where its file outgrows the limit
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
else:
    os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
model.save(sys.argv[2])
"""


@posix
@pytest.mark.parametrize("when", ["while writing", "once written"])
def test_a_process_killed_while_saving_leaves_the_old_file_whole(old, when):
    model = Path(__file__).with_name("models") / "rulenet.json"
    assert subprocess.run([sys.executable, "-c", KILLED_SAVE, model, old, when], check=False).returncode < 0
    assert old.read_text() == "old"
    (draft,) = old.parent.glob(".pellucid-*.tmp")
    assert draft.stat().st_size >= 1000


@posix
def test_permissions_are_ordinary_or_kept_and_links_are_followed(old):
    with atomic_write(new := old.with_name("new")):
        pass
    assert new.stat().st_mode == old.stat().st_mode
    old.chmod(0o640)
    (link := old.with_name("link")).symlink_to(old)
    with atomic_write(link) as out:
        out.write("new")
    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o640)


@posix
def test_an_input_is_never_replaced(old):
    (soft := old.with_name("soft")).symlink_to(old)
    (hard := old.with_name("hard")).hardlink_to(old)
    for path in (old, soft, hard):
        with pytest.raises(PellucidError, match="would replace the input"), atomic_write(path, inputs=[old]):
            pass


def test_an_impossible_place_is_refused_early(tmp_path):
    with pytest.raises(PellucidError, match="is a folder"):
        check_output(tmp_path, [])
    with pytest.raises(PellucidError, match="does not exist"):
        check_output(tmp_path / "absent" / "out.csv", [])


@posix
def test_standard_output_is_written_in_place(capfd):
    with atomic_write("/dev/stdout") as out:
        out.write("hello")
    assert capfd.readouterr().out == "hello"


@posix
def test_every_path_may_start_at_home(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(table := "x,y\n" + "1,a\n2,b\n" * 20)
    for source, out in [("~/a.csv", "a.csv"), ("a.csv", "~/a.csv")]:
        assert main(["fit", source, "--target", "y", "--out", out]) == 2
        assert "would replace the input" in capsys.readouterr().err
    assert main(["fit", "a.csv", "--target", "y", "--out", "m", "--report", "~/m"]) == 2
    assert (tmp_path / "a.csv").read_text() == table
    model = load(Path(__file__).with_name("models") / "rulenet.json")
    for name, file in [("~/m.json", "m.json"), ("~$m.json", "~$m.json")]:
        model.save(name)
        assert load(name).spec == load(tmp_path / file).spec


@posix
def test_an_input_folder_is_never_changed(old):
    (folder := old.with_name("table") / "year=2020").mkdir(parents=True)
    (folder / "0.parquet").write_text("part")
    (folder / "1.parquet").symlink_to(old)
    for path in (folder / "0.parquet", folder / "new.parquet", old):
        with pytest.raises(PellucidError, match=r"would (change|replace) the input"):
            check_output(path, [folder.parent])
    check_output(old.with_name("table.csv"), [folder.parent])


SIGNALLED = """
import signal, sys
from pellucid.files import atomic_write
signal.signal(signal.SIGHUP, signal.SIG_IGN if sys.argv[3] == "nohup" else signal.SIG_DFL)
with atomic_write(sys.argv[1]) as out:
    print("new", end="", file=out, flush=True)
    signal.raise_signal(int(sys.argv[2]))
assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
"""


@posix
@pytest.mark.parametrize(
    ("number", "how", "status", "left"), [(15, "", -15, "old"), (1, "", -1, "old"), (1, "nohup", 0, "new")]
)
def test_a_signal_leaves_no_draft(old, number, how, status, left):
    assert subprocess.run([sys.executable, "-c", SIGNALLED, old, str(number), how], check=False).returncode == status
    assert [path.read_text() for path in old.parent.iterdir()] == [left]
