"""Piper's voices are named by files beside its models. These carry them to web processes on other disks."""

import hashlib
import logging
import threading
from functools import lru_cache
from pathlib import Path
from typing import cast

from django import db
from django.conf import settings

from engines.piper.catalog import PiperCatalog
from system.models import VoiceList, Worker
from system.wakeups import listening, notify
from voices.engines import catalogs, workers_lists_folder

logger = logging.getLogger(__name__)

_TOPIC = "voice lists"
_POLL_SECONDS = 5


def share_voice_lists() -> None:
    """In a worker. It costs nothing until a file changes."""
    if settings.SHARES_DATABASE:
        files = cast(PiperCatalog, catalogs()["piper"]).own_lists()
        _share(tuple((file, file.stat().st_mtime_ns) for file in files))


@lru_cache(maxsize=1)
def _share(stamped_files: tuple[tuple[Path, int], ...]) -> None:
    for file, _ in stamped_files:
        content = file.read_bytes()
        fields = {"content": content, "digest": hashlib.sha256(content).hexdigest()}
        VoiceList.objects.update_or_create(name=file.name, defaults=fields)
    notify(_TOPIC)


def follow_voice_lists() -> None:
    """In a web process."""
    if settings.SHARES_DATABASE:
        threading.Thread(target=_follow, name="voice lists", daemon=True).start()


def _follow() -> None:
    with listening(_TOPIC) as sleep:
        while True:
            try:
                db.close_old_connections()
                copy_voice_lists()
            except (db.Error, OSError) as error:
                logger.warning("The workers' lists of voices could not be copied: %s", error)
            sleep(_POLL_SECONDS)


def copy_voice_lists() -> None:
    folder = workers_lists_folder()
    folder.mkdir(exist_ok=True)
    on_workers = [set(worker.ready_models) for worker in Worker.live() if "piper" in worker.engines]
    for name, digest in VoiceList.objects.values_list("name", "digest"):
        file, imported = folder / name, name.removesuffix(".onnx.json")
        # While no worker is up, the last known voices stay, so that requests can wait for one.
        if imported != name and on_workers and not any(imported in models for models in on_workers):
            file.unlink(missing_ok=True)
        elif not file.exists() or hashlib.sha256(file.read_bytes()).hexdigest() != digest:
            partial = folder / f"{name}.partial"
            partial.write_bytes(VoiceList.objects.get(name=name).content)
            partial.replace(file)
