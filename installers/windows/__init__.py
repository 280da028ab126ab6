"""The NSIS installer."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from installers.common import SUMMARY, VERSION, WORK, run

_HERE = Path(__file__).parent
_NUMBERS = tuple(int(part) for part in [*VERSION.split("."), "0", "0", "0"][:4])


def pack(frozen: Path, dist: Path) -> Iterator[Path]:
    app = frozen / "kumite"
    shutil.copy(WORK / "LICENCES.txt", app)
    _sign(*app.glob("*.exe"))
    installer = dist / f"kumite-{VERSION}-windows-setup.exe"
    compile_installer(app, WORK / "kumite.ico", installer)
    _sign(installer)
    yield installer


def compile_installer(app: Path, icon: Path, installer: Path, *options: str) -> None:
    usual = Path(os.environ.get("PROGRAMFILES(X86)", "")) / "NSIS"
    makensis = shutil.which("makensis") or shutil.which("makensis", path=usual)
    if makensis is None:
        raise SystemExit("The build needs NSIS 3: run `winget install NSIS.NSIS` first.")
    values = {"APP": app, "ICON": icon, "INSTALLER": installer, "VERSION": VERSION}
    values["NUMBERS"] = ".".join(map(str, _NUMBERS))
    defines = (f"-D{name}={value}" for name, value in values.items())
    run(makensis, "-WX", "-V2", *defines, *options, _HERE / "kumite.nsi")


def version_resource(program: str) -> object:
    """What Explorer and the task manager show of a program."""
    from PyInstaller.utils.win32 import versioninfo as info

    texts = {
        "ProductName": "Kumite",
        "FileDescription": "Kumite",
        "Comments": SUMMARY,
        "ProductVersion": VERSION,
        "FileVersion": VERSION,
        "OriginalFilename": f"{program}.exe",
    }
    table = info.StringTable("040904B0", [info.StringStruct(*text) for text in texts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    numbers = info.FixedFileInfo(_NUMBERS, _NUMBERS)
    return info.VSVersionInfo(numbers, [info.StringFileInfo([table]), language])


def _sign(*programs: Path) -> None:
    if certificate := os.environ.get("WINDOWS_CERTIFICATE_FILE"):
        kits = Path(os.environ["PROGRAMFILES(X86)"]) / "Windows Kits"
        signtool = shutil.which("signtool") or max(kits.glob("10/bin/*/x64/signtool.exe"))
        key = ("/f", certificate, "/p", os.environ.get("WINDOWS_CERTIFICATE_PASSWORD", ""))
        stamp = ("/tr", "http://timestamp.digicert.com", "/td", "sha256")
        run(signtool, "sign", "/fd", "sha256", *key, *stamp, *programs)
