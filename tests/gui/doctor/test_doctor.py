"""The checks of a machine, and the report. The stand-ins for Docker are in tests/system."""

import getpass
import json
import platform
import sys
from importlib import metadata

import pytest
from typer.testing import CliRunner

from kumite.cli.main import app as command
from kumite.gui.doctor import checks
from kumite.gui.doctor.checks import HealthCheck, run_checks
from kumite.gui.doctor.report import bug_report
from kumite.system.home import log_path
from kumite.system.redaction import redacted


@pytest.fixture(autouse=True)
def without_the_long_checks(monkeypatch):
    for name in ("MAME", "Docker", "Games"):
        monkeypatch.delitem(checks._CHECKS, name)


def problems():
    return [f"{each.name}: {each.message}" for each in run_checks() if each.status == "problem"]


def test_a_sound_install_has_no_problem():
    assert problems() == []


@pytest.mark.parametrize("minor", ["10", "15"])
def test_an_unsupported_python_is_named(minor, monkeypatch):
    monkeypatch.setattr(platform, "python_version_tuple", lambda: ("3", minor, "0rc1"))
    (problem,) = problems()
    assert f"does not support Python 3.{minor}" in problem and ">=3.11" in problem


def test_a_library_that_is_missing_too_new_or_broken_is_named(monkeypatch):
    monkeypatch.setattr(metadata, "requires", lambda _: ["numba<0.1", "absent-library>=2"])
    monkeypatch.setitem(sys.modules, "av", None)
    too_new, missing, broken = problems()
    assert too_new.endswith('`pip install "numba<0.1"`.')
    assert "needs absent-library, which is not installed" in missing
    assert "av does not load" in broken and "--force-reinstall --no-deps av`" in broken


@pytest.mark.parametrize("content", [None, "", "No certificate"])
def test_certificates_that_cannot_be_read_are_named(content, monkeypatch, tmp_path):
    if content is not None:
        (tmp_path / "ca.pem").write_text(content)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    (problem,) = problems()
    assert "ca.pem is no file of certificates. Correct or unset REQUESTS_CA_BUNDLE" in problem


def test_a_check_that_breaks_does_not_stop_the_others(monkeypatch):
    monkeypatch.setitem(checks._CHECKS, "Kumite", lambda: 1 / 0)
    first, *others = run_checks()
    assert first.status == "problem" and "ZeroDivisionError" in first.message
    assert "Data" in {each.name for each in others}


PLANTED_VARIABLES = {
    "KUMITE_SECRET_WEIGHTS": "plantedA",
    "KUMITE_STREAM": "plantedB",
    "OPENAI_API_KEY": "plantedC\\quoted",
    "MY_PRIVATE_KEY": "plantedD\nplantedE",
    "HTTPS_PROXY": "plantedF:plantedG@proxy.invalid",
    "DOCKER_HOST": "ssh://plantedH:plantedI@docker.invalid",
    "UNRELATED": "plantedJ",
}
PLANTED_LINES = (
    "It printed plantedA, 'plantedC\\\\quoted' and plantedD\nplantedE.",
    "GET https://plantedK:p@ss/plantedL@files.invalid/plantedM/a.zip?sig=plantedN failed",
    "rtmp://live.invalid/app/plantedO refused",
    "{'Authorization': 'Bearer plantedP0000', \"api_key\": \"two plantedQ\"} token=plantedR",
    "Incorrect API key provided: sk-plantedS0123456789abcd, or plantedT" + "0a" * 16,
)


def test_the_report_has_the_facts_and_none_of_the_planted_secrets(monkeypatch, tmp_path):
    own = tmp_path / "Zoë Planted"
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(own))
    monkeypatch.setattr(getpass, "getuser", lambda: "zplanted")
    monkeypatch.setenv("KUMITE_HOME", str(own / "data"))
    monkeypatch.setenv("KUMITE_ROMS", "/media/zplanted/roms")
    for name, value in PLANTED_VARIABLES.items():
        monkeypatch.setenv(name, value)
    log_path().parent.mkdir(parents=True)
    paths = (repr(OSError(2, str(own / "bot.py"))), "D:\\ZOË PLANTED\\a.zip", "/tmp/x-zplanted2/a")
    log_path().write_text("\n".join((*PLANTED_LINES, *paths)), encoding="utf-8")

    result = CliRunner().invoke(command, ["doctor", "--json", "--report", str(tmp_path / "r.txt")])
    report = (tmp_path / "r.txt").read_text(encoding="utf-8")
    assert result.exit_code == 0 and json.loads(result.stdout)[0]["name"] == "Kumite"
    assert "planted" not in report.casefold()
    for fact in (
        *("[ok] Data: ~", f"numpy {metadata.version('numpy')}", platform.python_version()),
        *("KUMITE_ROMS=/media/USER/roms", "KUMITE_SECRET_WEIGHTS=***", "docker.invalid"),
        *("files.invalid", "bot.py", "refused"),
    ):
        assert fact in report


def test_a_finding_is_redacted_too():
    finding = HealthCheck("Docker", "note", "It does not answer at tcp://ann:sesame@host:2375.")
    assert "at tcp://***@host:2375." in bug_report([finding])


def test_a_traceback_stays_readable():
    text = "File \"/opt/kumite/gui/play/page.py\", line 12, in _take_a_seat\nKeyError: 'health'"
    assert redacted(text) == text


def test_a_report_that_cannot_be_written_says_why(tmp_path):
    result = CliRunner().invoke(command, ["doctor", "--report", str(tmp_path / "no" / "r.txt")])
    assert "Its folder must exist" in str(result.exception)
