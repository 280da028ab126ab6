"""The disk image that holds Kumite.app."""

import os
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path

from installers.common import VERSION, WORK, run

_REPLAY = "app.kumite.replay"
INFO_PLIST = {
    "CFBundleExecutable": "kumite-app",
    "CFBundleVersion": VERSION,
    "LSApplicationCategoryType": "public.app-category.games",
    "LSBackgroundOnly": False,  # PyInstaller sets it for a bundle that holds a console program
    "LSMinimumSystemVersion": "15.0",  # the most that a wheel in uv.lock asks for: OpenCV's
    "NSHighResolutionCapable": True,
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "Kumite replay",
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "Owner",
            "LSItemContentTypes": [_REPLAY],
        }
    ],
    "UTExportedTypeDeclarations": [
        {
            "UTTypeIdentifier": _REPLAY,
            "UTTypeDescription": "Kumite replay",
            "UTTypeIconFile": "kumite.icns",
            "UTTypeConformsTo": ["public.data"],
            "UTTypeTagSpecification": {"public.filename-extension": ["kumite"]},
        }
    ],
}


def pack(frozen: Path, dist: Path) -> Iterator[Path]:
    """PyInstaller has signed the app already."""
    volume = frozen / "volume"
    shutil.rmtree(volume, ignore_errors=True)
    run("ditto", frozen / "Kumite.app", volume / "Kumite.app")
    shutil.copy(WORK / "LICENCES.txt", volume)
    (volume / "Applications").symlink_to("/Applications")
    image = dist / f"kumite-{VERSION}-macos-{platform.machine()}.dmg"
    contents = ("-volname", "Kumite", "-fs", "HFS+", "-srcfolder", volume)
    run("hdiutil", "create", *contents, "-format", "ULMO", "-ov", image)
    if identity := os.environ.get("MACOS_SIGNING_IDENTITY"):
        run("codesign", "--sign", identity, "--timestamp", image)
        if profile := os.environ.get("MACOS_NOTARY_PROFILE"):
            run("xcrun", "notarytool", "submit", image, "--keychain-profile", profile, "--wait")
            run("xcrun", "stapler", "staple", image)
    yield image
