"""Download a source that is an http(s) address to a temporary file."""

import logging
import os
import re
import tempfile
import time
import weakref
from contextvars import ContextVar, copy_context
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from typing import IO, TypeGuard
from urllib.parse import quote, unquote

from ...core.errors import InputError
from . import limits

_ADDRESS = re.compile(r"(?i)(https?://)(?:[^/?#]*@)?([^/?#@]*)([^?#@]*)(?:[?#].*)?", re.DOTALL)
_HOST = re.compile(r"(?:[^:]*|\[.*\])(?::[0-9]*)?")
_is_fetching = ContextVar("is_fetching", default=False)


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
            last_modified = copy_context().run(_fetch, address, self._name, file)
        if (when := parsedate_tz(last_modified)) and 1970 < when[0] < 3000:
            os.utime(self._path, (time.time(), mktime_tz(when)))

    def __fspath__(self) -> str:
        return self._path

    def __str__(self) -> str:
        return self._name


def is_address(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def public_address(address: str) -> str:
    """Return a URL that is safe to show: without its password or its query, which may be secret.

    If the password has an unescaped `/`, `?` or `#`, the password's end cannot be found. The words
    "The address" are then returned in place of the URL.
    """
    parts = _ADDRESS.fullmatch(address)
    return "".join(parts.groups()) if parts and _HOST.fullmatch(parts[2]) else "The address"


def without_credentials(message: str, address: str) -> str:
    """Replace with `***` any user name, password or query value of the URL `address` in `message`.

    Values of three characters or fewer are left, because they could match ordinary words.
    """
    user = re.search(r"://([^/?#]*)@", address)
    values = [pair.partition("=")[2] or pair for pair in address.partition("?")[2].split("&")]
    values += user[1].split(":", 1) if user else []
    spellings = {spelt for value in values for spelt in (value, unquote(value), quote(value))}
    for secret in sorted(spellings, key=len, reverse=True):
        if len(secret) > 3:  # A shorter value, as in `page=1`, would mask the message's own words.
            message = message.replace(secret, "***")
    return message


def _is_not_of_a_download(record: logging.LogRecord) -> bool:
    """Return whether to keep a log record of httpx: false while a file is being downloaded.

    httpx logs each request's whole URL, which may hold a password or a secret key.
    """
    return not _is_fetching.get()


def _fetch(address: str, name: str, file: IO[bytes]) -> str:
    """Write an address's content to `file`, and return its `Last-Modified` header or a blank.

    An API gives a long list in pages, each with a `Link` header to the next. All pages are written.
    """
    import httpx

    logging.getLogger("httpx").addFilter(_is_not_of_a_download)
    _is_fetching.set(True)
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
    except (httpx.InvalidURL, UnicodeError):  # Their messages quote a part of the address.
        cure = "Check the address, and write any / ? # or @ in a password with % escapes."
        raise InputError(f"{name} cannot be fetched. {cure}") from None
    except httpx.HTTPError as fault:
        raise InputError(f"{name} cannot be fetched ({fault}). Check the address.") from None
