import os
import sys

import pytest

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]


@pytest.fixture(scope="session")
def downloads():
    """The .deb and the portable archive. With KUMITE_BUILT=1, those that are in dist/ already."""
    from support.installing import ROOT, run

    if not os.environ.get("KUMITE_BUILT"):
        run(sys.executable, ROOT / "installers" / "build.py")
    newest = (
        max((ROOT / "dist").glob(pattern), key=os.path.getmtime)
        for pattern in ("*.deb", "*.tar.zst")
    )
    return dict(zip(("deb", "archive"), newest, strict=True))
