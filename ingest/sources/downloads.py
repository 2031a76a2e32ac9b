"""Download a source that is an http(s) address to a temporary file."""

import os
import re
import tempfile
import time
import weakref
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from typing import IO, TypeGuard

from ...core.errors import InputError
from . import limits


class Download(os.PathLike[str]):
    """The temporary copy of an address's content. The file is deleted with this object.

    The file's modification time is the server's `Last-Modified`, so that an old feed is known to be
    older than a live change of stock.
    """

    def __init__(self, address: str) -> None:
        self._name = public_address(address)
        descriptor, self._path = tempfile.mkstemp(prefix="tuijian-")
        weakref.finalize(self, Path(self._path).unlink, missing_ok=True)
        with os.fdopen(descriptor, "wb") as file:
            last_modified = _fetch(address, self._name, file)
        if (when := parsedate_tz(last_modified)) and 1970 < when[0] < 3000:
            os.utime(self._path, (time.time(), mktime_tz(when)))

    def __fspath__(self) -> str:
        return self._path

    def __str__(self) -> str:
        return self._name


def is_address(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def public_address(address: str) -> str:
    """Return an address without its password and its query, which may hold a secret key."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", address)


def _fetch(address: str, name: str, file: IO[bytes]) -> str:
    """Write an address's content to `file`, and return its `Last-Modified` header or a blank.

    An API gives a long list in pages, each with a `Link` header to the next. All pages are written.
    """
    import httpx

    deadline = time.monotonic() + limits.DOWNLOAD_SECONDS
    too_slow = InputError(
        f"{name} timed out. A server may be silent for {limits.SILENT_SECONDS:g} seconds, and a "
        f"download may take {limits.DOWNLOAD_SECONDS:g}. Download the file, and name its path."
    )
    try:
        with httpx.Client(timeout=limits.SILENT_SECONDS, follow_redirects=True) as client:
            first = page = httpx.URL(address)
            seen = set()
            while True:
                seen.add(page)
                with client.stream("GET", page) as response:
                    if response.status_code != httpx.codes.OK:
                        raise InputError(
                            f"{name} answered {response.status_code}. Check the address."
                        )
                    limits.check_size(name, int(response.headers.get("Content-Length", 0)))
                    for block in response.iter_bytes():
                        file.write(block)
                        limits.check_size(name, file.tell())
                        if time.monotonic() > deadline:
                            raise too_slow
                link = response.links.get("next", {}).get("url")
                if not link or "json" not in response.headers.get("Content-Type", ""):
                    return response.headers.get("Last-Modified", "")
                # Take only the link's query, so that the password never goes to another server.
                page = first.copy_with(query=httpx.URL(link).query)
                if page in seen or time.monotonic() > deadline:
                    raise InputError(f"{name} has pages without end. Check the address.")
    except httpx.TimeoutException:
        raise too_slow from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as fault:
        raise InputError(f"{name} cannot be fetched ({fault}). Check the address.") from None
