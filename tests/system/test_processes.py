import ast
import os
import subprocess
import sys
from pathlib import Path

import kumite
from kumite.system import descendants, processes

PACKAGE = Path(kumite.__file__).parent


def nodes():
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        if name != "system/processes.py" and not name.startswith("resources/"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                yield name, node


def test_a_module_runs_whatever_lies_in_the_working_folder(tmp_path):
    (tmp_path / "typer.py").write_text("raise SystemExit(9)")
    command = processes.module_command("kumite", "--version")
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert done.stdout.startswith(b"kumite ")


def test_the_installed_app_runs_modules_in_the_python_beside_it(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "kumite"))
    program = Path(processes.module_command("kumite")[0])
    assert (program.parent, program.stem) == (tmp_path, "kumite-python")


def test_nothing_takes_the_running_program_for_python():
    uses = [
        f"{name}:{node.lineno}"
        for name, node in nodes()
        if isinstance(node, ast.Attribute) and ast.unparse(node) == "sys.executable"
    ]
    assert not uses, "use kumite.system.processes.module_command, or kumite.system.processes.python"


def test_the_variable_that_macos_goes_by_finds_only_the_marked_process():
    mark, command = descendants.new_mark(), [sys.executable, "-c", "print(flush=True); input()"]
    environment = os.environ | {descendants.VARIABLE: str(mark)}
    with subprocess.Popen(command, env=environment, stdin=-1, stdout=-1) as child:
        child.stdout.readline()
        assert child.pid in (found := [*descendants.with_variable(mark)])
        assert os.getpid() not in found and not [*descendants.with_variable(mark + 1)]
        child.communicate(b"\n")


def test_only_two_files_start_processes():
    starts = (
        "Popen",
        "subprocess.run",
        "subprocess.call",
        "check_output",
        "check_call",
        "os.system",
    )
    files = {
        name
        for name, node in nodes()
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(starts)
    }
    assert files == {"system/child_process.py", "system/process_guard.py"}
