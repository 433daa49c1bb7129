"""Audio in an S3 bucket."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage
from urllib3.exceptions import SSLError  # botocore lets it through while reading a body

from system.outages import StorageError
from system.storage import StoredFile

_BUFFER_BYTES = 2**19
_ATTEMPTS = 3


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError, SSLError) as error:
        if isinstance(error, ClientError) and error.response["Error"].get("Code") in ("404", "NoSuchKey"):
            raise FileNotFoundError(str(error)) from None
        raise StorageError(str(error)) from None


class _Ranges(io.RawIOBase):
    """Each read is one ranged GET. A seek costs nothing, and a stalled reader holds no connection."""

    def __init__(self, stored: Any) -> None:
        self._stored, self._size, self._position = stored, stored.content_length, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._fetch(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._fetch(self._size)

    def _fetch(self, count: int) -> bytes:
        end = min(self._position + count, self._size)
        if end <= self._position:
            return b""
        with _as_os_errors():
            data = self._get(f"bytes={self._position}-{end - 1}")
        self._position += len(data)
        return data

    def _get(self, byte_range: str) -> bytes:
        """botocore retries until a reply's headers have come, but not a body that breaks off."""
        for _ in range(_ATTEMPTS - 1):
            body = self._stored.get(Range=byte_range)["Body"]
            with suppress(BotoCoreError, SSLError):
                return body.read()
        return self._stored.get(Range=byte_range)["Body"].read()


class BucketStorage(S3Storage):
    """Fails with OSErrors, as a disk does, and never downloads more of a file than is read."""

    def get_default_settings(self) -> dict[str, Any]:
        return super().get_default_settings() | {
            "client_config": Config(
                connect_timeout=3,
                read_timeout=30,
                retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
                max_pool_connections=32,
                # Many stores other than Amazon's lack the newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
            "transfer_config": TransferConfig(use_threads=False),
        }

    @cached_property
    def connection(self) -> Any:
        """One for the process. Each job has a thread of its own, and a session is slow to build."""
        return super().connection

    def _open(self, name: str, mode: str = "rb") -> File:
        with _as_os_errors():
            stored = self.bucket.Object(self._normalize_name(name))
            return File(io.BufferedReader(_Ranges(stored), _BUFFER_BYTES), name)

    def _save(self, name: str, content: File) -> str:
        with _as_os_errors():
            return super()._save(name, content)

    def delete(self, name: str) -> None:
        with _as_os_errors():
            super().delete(name)

    def walk(self, folder: str) -> Iterator[StoredFile]:
        prefix = self._normalize_name(f"{folder}/")
        with _as_os_errors():
            for stored in self.bucket.objects.filter(Prefix=prefix):
                if stored.key.endswith("/"):  # a console's marker for a folder
                    continue
                modified_at: datetime = stored.last_modified
                yield StoredFile(f"{folder}/{stored.key.removeprefix(prefix)}", stored.size, modified_at)
