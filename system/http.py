"""HTTP for addresses that users and agents' files name. Importing this module is slow."""

import ssl
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth
from urllib3 import Retry
from urllib3.exceptions import HTTPError, ProtocolError

from kumite.errors import KumiteError
from kumite.system.progress import UNKNOWN, Progress

_SILENT_SECONDS = 30
# A broken connection is not tried again, since urllib3 would log the address and its secrets.
_RETRY = Retry(
    total=3,
    connect=0,
    read=0,
    other=0,
    status_forcelist=(429, 502, 503, 504),
    backoff_factor=0.5,
    respect_retry_after_header=False,
    raise_on_status=False,
)


class HttpSession(requests.Session):
    """Sends only the credentials that it is given, and only to the address that it is given."""

    def __init__(self, follow_redirects: bool) -> None:
        super().__init__()
        self._follow_redirects = follow_redirects
        self.auth = lambda request: request  # Otherwise requests adds a login from ~/.netrc.
        # A limit on the size of a reply must count the bytes that are kept.
        self.headers.update({"User-Agent": "Kumite", "Accept-Encoding": "identity"})

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        return super().get_redirect_target(resp) if self._follow_redirects else None

    def rebuild_auth(
        self, prepared_request: requests.PreparedRequest, response: requests.Response
    ) -> None:
        prepared_request.headers.pop("Authorization", None)


def check_certificates() -> str:
    """Returns where the authorities that HTTPS trusts are listed, or raises with the fix."""
    with requests.Session() as session:
        chosen = session.merge_environment_settings("", {}, None, None, None)["verify"]
    path = chosen if isinstance(chosen, str) else requests.utils.DEFAULT_CA_BUNDLE_PATH
    try:
        if not Path(path).is_dir():
            ssl.create_default_context(cafile=path)
    except OSError as error:
        fix = "Correct or unset REQUESTS_CA_BUNDLE and CURL_CA_BUNDLE."
        raise KumiteError(
            f"Nothing can be fetched by HTTPS, since {path} is no file of certificates. "
            f"{fix if isinstance(chosen, str) else 'Install the certifi package again.'}"
        ) from error
    return path


def root_cause(error: BaseException) -> BaseException:
    """Returns the system's own error. Those around it quote the address, which may be secret."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def download(address: str, path: Path, most_bytes: int, stage: str, progress: Progress) -> None:
    """Raises `ValueError` with the cause. The address may hold a login."""
    parts = urlsplit(address)
    login, _, host = parts.netloc.rpartition("@")
    user, _, password = login.partition(":")
    progress(stage, UNKNOWN)
    try:
        with HttpSession(follow_redirects=True) as session, path.open("wb") as file:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
            if login:
                session.auth = HTTPBasicAuth(unquote_to_bytes(user), unquote_to_bytes(password))
            url = parts._replace(netloc=host).geturl()
            with session.get(url, timeout=_SILENT_SECONDS, stream=True) as reply:
                if not reply.ok:
                    raise ValueError(f"it answered {reply.status_code} ({reply.reason}).")
                length = int(reply.headers.get("Content-Length") or 0)
                while data := reply.raw.read1(2**20):
                    file.write(data)
                    if max(length, file.tell()) > most_bytes:
                        raise ValueError(f"it is larger than {most_bytes // 2**30} GB.")
                    progress(stage, file.tell() / length if length else UNKNOWN)
    except ProtocolError:
        raise ValueError("the download was cut off.") from None
    except (requests.RequestException, HTTPError) as error:
        raise ValueError(root_cause(error)) from None
