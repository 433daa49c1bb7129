"""This installation's engines, in the order that their voices are listed. A new engine is one more line here."""

from functools import cache
from pathlib import Path
from typing import cast

from cachetools.func import ttl_cache
from django.conf import settings

from engines.base import Catalog, Precision
from engines.kokoro.catalog import KokoroCatalog
from engines.piper.catalog import PiperCatalog
from engines.qwen.catalog import QwenCatalog
from engines.remote import RemoteCatalog, RemoteSettings
from engines.whisper.files import WhisperFiles
from system.models import System, Worker


@cache
def catalogs() -> dict[str, Catalog]:
    folder, apart = settings.MODELS_DIR, settings.SHARES_DATABASE
    precision = cast(Precision, settings.PRECISION)
    engines = [
        KokoroCatalog(folder, precision),
        PiperCatalog(folder, workers_lists_folder() if apart else None, precision),
        QwenCatalog(folder, _workers_models if apart else tuple),
        RemoteCatalog(remote_settings),
    ]
    return {catalog.name: catalog for catalog in engines}


def workers_lists_folder() -> Path:
    return settings.DATA_DIR / "voice-lists"


@ttl_cache(ttl=1)
def _workers_models() -> frozenset[str]:
    return Worker.ready_anywhere()


def whisper_files() -> WhisperFiles:
    return WhisperFiles(settings.MODELS_DIR)


@ttl_cache(ttl=1)
def remote_settings() -> RemoteSettings | None:
    system = System.current()
    if not system.remote_url:
        return None
    return RemoteSettings(
        base_url=system.remote_url,
        model=system.remote_model,
        api_key=system.remote_key,
        voices=_items(system.remote_voices),
        languages=_items(system.remote_languages.lower()),
        cloning=system.remote_clones,
        design=system.remote_designs,
        direction=system.remote_takes_direction,
        concurrency=system.remote_concurrency,
        timeout_seconds=system.remote_timeout_seconds,
    )


def _items(listed: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, listed.split(","))))
