"""Writing, checking and downloading files."""

import hashlib
import os
import shutil
import uuid
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from ._common import FilePath, require

_DEFAULT_REPO = "https://apache-mxnet.s3-accelerate.dualstack.amazonaws.com/"
_STALL_SECONDS = 60


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    scratch = Path(f"{os.fspath(path)}.{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_whole(source: IO[bytes], path: FilePath) -> None:
    """Copy a stream to the file `path`, which a failure leaves as it was."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        shutil.copyfileobj(source, file)


def check_sha1(filename: FilePath, sha1_hash: str) -> bool:
    """Tell whether the file `filename` has the hexadecimal SHA-1 digest `sha1_hash`."""
    with open(filename, "rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest() == sha1_hash


def download(
    url: str,
    path: FilePath | None = None,
    overwrite: bool = False,
    sha1_hash: str | None = None,
    retries: int = 5,
    verify_ssl: bool = True,
) -> str:
    """Download `url`, unless it is there already, and return the file's path.

    Args:
        url: What to fetch.
        path: The file to write, or an existing folder. The current folder by default.
        overwrite: Fetch it even if the file exists.
        sha1_hash: The digest that the file must have. An existing file without it is replaced.
        retries: How many more attempts follow a failed one.
        verify_ssl: Check the server's certificate.
    """
    from http.client import HTTPException  # slow to import, like the rest of the network's modules

    require(retries >= 0, f"retries must not be negative, but is {retries}")
    target = Path(path or ".").expanduser()
    if target.is_dir():
        name = urlsplit(url).path.rpartition("/")[2]
        require(name, f"{url} does not end in a file name: give one as path")
        target /= name
    if not verify_ssl:
        warnings.warn(f"Unverified HTTPS request: verify_ssl is off for {url}", stacklevel=2)
    if not overwrite and target.exists() and (not sha1_hash or check_sha1(target, sha1_hash)):
        return str(target)

    target.parent.mkdir(parents=True, exist_ok=True)
    print(f"Downloading {url} to {target}")
    for attempts_left in range(retries, -1, -1):
        try:
            _fetch(url, target, sha1_hash, verify_ssl)
            break
        except (OSError, HTTPException, UserWarning) as error:
            if not attempts_left:
                error.add_note(f"while downloading {url} to {target}")
                raise
    return str(target)


def _fetch(url: str, target: Path, sha1_hash: str | None, verify_ssl: bool) -> None:
    import ssl
    from urllib.request import urlopen

    tls = None if verify_ssl else ssl._create_unverified_context()
    with replacing(target) as scratch:
        with urlopen(url, timeout=_STALL_SECONDS, context=tls) as reply, scratch.open("wb") as file:
            shutil.copyfileobj(reply, file)
            # A sized read of a dropped connection looks like the end of the file.
            promised = int(reply.headers.get("Content-Length", file.tell()))
            if file.tell() != promised:
                raise OSError(f"received {file.tell()} of {promised} bytes")
        if sha1_hash and not check_sha1(scratch, sha1_hash):
            raise UserWarning(f"The content of {url} does not have the SHA-1 digest {sha1_hash}")


def download_from_zip(url: str, target: Path, sha1_hash: str | None) -> None:
    """Write `target` from the file of that name, and any digest given, in the zip archive at `url`.

    The archive is kept beside it, for its other files.
    """
    import zipfile

    target.parent.mkdir(parents=True, exist_ok=True)
    archive = download(url, target.parent)
    advice = "delete it to download it again"
    try:
        with zipfile.ZipFile(archive) as files, replacing(target) as scratch:
            members = {Path(name).name: name for name in files.namelist()}
            if target.name not in members:
                raise OSError(f"{archive} does not hold {target.name}: {advice}")
            with files.open(members[target.name]) as source, scratch.open("wb") as file:
                shutil.copyfileobj(source, file)
            if sha1_hash and not check_sha1(scratch, sha1_hash):
                raise OSError(f"{target.name} in {archive} has the wrong SHA-1 digest: {advice}")
    except (zipfile.BadZipFile, zlib.error) as error:
        raise OSError(f"{archive} is damaged ({error}): {advice}") from error


def unzip(archive: FilePath, folder: FilePath) -> None:
    """Unpack a zip archive, or none of it if a member would lie outside `folder`.

    Links are not made, and a damaged member leaves no file.
    """
    import zipfile

    try:
        with zipfile.ZipFile(archive) as files:
            for path in map(Path, files.namelist()):
                if path.is_absolute() or ".." in path.parts:
                    raise OSError(f"{archive} holds {path}, which would lie outside {folder}")
            for member in files.infolist():
                target = Path(folder, member.filename)
                (target if member.is_dir() else target.parent).mkdir(parents=True, exist_ok=True)
                if target.is_dir():
                    continue
                with files.open(member) as source:
                    write_whole(source, target)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise OSError(f"{archive} is damaged: {error}") from error


def _get_repo_url() -> str:
    """Return the base URL of datasets and models, which MXNET_GLUON_REPO overrides."""
    return os.environ.get("MXNET_GLUON_REPO", _DEFAULT_REPO).rstrip("/") + "/"


def _get_repo_file_url(namespace: str, filename: str) -> str:
    return f"{_get_repo_url()}{namespace}/{filename}"
