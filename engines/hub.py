"""Model files: from the Hugging Face hub at a pinned revision, or copied from an operator's folder."""

import errno
import hashlib
import io
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from engines.base import Busy, Progress, Unavailable

_ABANDONED_SECONDS = 600


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def changed_files(models_dir: Path) -> Iterator[Path]:
    """Those that are no longer what was downloaded or imported."""
    for record in sorted(models_dir.rglob(".*.sha256")):
        path = record.with_name(record.stem.removeprefix("."))
        if path.is_file() and sha256_of(path) != record.read_text():
            yield path


def _record_digest(path: Path, digest: str) -> None:
    path.with_name(f".{path.name}.sha256").write_text(digest)


@dataclass(frozen=True)
class HubFolder:
    """A local folder laid out like one hub repository. A file that is there is whole."""

    engine: str
    repo: str
    revision: str
    path: Path

    def has(self, names: Iterable[str]) -> bool:
        return all((self.path / name).is_file() for name in names)

    def fetch(self, names: Iterable[str], progress: Progress) -> None:
        """Download whichever are missing. With all of them here, the network is left alone."""
        for name in names:
            if not self.has([name]):
                self._download(name, progress)

    def adopt(self, source: Path, name: str) -> None:
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(target.name + ".partial")
        with FileLock(self.path / ".import.lock"):
            shutil.copyfile(source, partial)
            partial.replace(target)
            _record_digest(target, sha256_of(target))

    def _sweep(self) -> None:
        """The hub client never goes back to what a killed download left."""
        for left in self.path.rglob("*.incomplete"):
            with suppress(FileNotFoundError):
                if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                    left.unlink()

    def _download(self, name: str, progress: Progress) -> None:
        # Imported here to keep the hub client out of the web process.
        from httpx2 import HTTPError, InvalidURL
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
        from tqdm import tqdm

        class Reporter(tqdm):
            def __init__(self, *, total: int | None = None, initial: int = 0, **_: object) -> None:
                super().__init__(total=total, initial=initial, file=io.StringIO())

            def update(self, n: float | None = 1) -> None:
                if super().update(n) or self.n == self.total:
                    progress(name, int(self.n), int(self.total or 0))

        self._sweep()
        try:
            url = hf_hub_url(self.repo, name, revision=self.revision)
            etag = get_hf_file_metadata(url, retry_on_errors=True).etag or ""
            hf_hub_download(self.repo, name, revision=self.revision, local_dir=self.path, tqdm_class=Reporter)
            _accept(self.path / name, etag)
        except (OSError, HTTPError, InvalidURL, RuntimeError, ValueError) as error:
            kind, advice = _diagnosis(error)
            raise kind(
                f"Could not download {name} from huggingface.co/{self.repo}. {advice}, "
                f"or copy the files to the server and run `import_model {self.engine} FOLDER`."
            ) from error


class _Damaged(OSError):
    pass


def _accept(path: Path, etag: str) -> None:
    """The client checks only the size. The ETag of a large file, such as weights, is its SHA-256."""
    digest = sha256_of(path)
    if len(etag) == len(digest) and etag != digest:
        path.unlink(missing_ok=True)
        raise _Damaged
    _record_digest(path, digest)


def _diagnosis(error: Exception) -> tuple[type[Unavailable], str]:
    from huggingface_hub.errors import OfflineModeIsEnabled

    if isinstance(error, _Damaged):
        return Busy, "What arrived does not match the hub's checksum. Try again"
    # The client reports most failures of its first request as a file missing from its cache.
    for cause in (error, error.__cause__):
        status = getattr(getattr(cause, "response", None), "status_code", 0)
        if isinstance(cause, OfflineModeIsEnabled):
            return Unavailable, "HF_HUB_OFFLINE is set. Unset it"
        if getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            return Unavailable, "The disk is full. Make room"
        if status in (401, 403):
            return Unavailable, f"The hub refused (HTTP {status}). Check HF_TOKEN and any saved hub login"
        if status == 404:
            return Unavailable, "The hub has no such file (HTTP 404). Check HF_ENDPOINT"
        if status in (408, 429) or status >= 500:
            return Busy, f"The hub is busy (HTTP {status}). Try again later"
    return Unavailable, "Check the connection and HF_ENDPOINT"
