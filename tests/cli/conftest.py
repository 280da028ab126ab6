import pytest

from kumite.cli.main import main


@pytest.fixture
def kumite(capsys):
    """Runs a command here, checks its exit code, and returns its two outputs."""

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as stopped:
            main([*map(str, arguments)])
        printed = capsys.readouterr()
        assert stopped.value.code == code, printed
        return printed

    return run
