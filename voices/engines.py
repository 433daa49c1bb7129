"""This installation's engines, in the order that their voices are listed. A new engine is one more line here."""

from functools import cache

from django.conf import settings

from engines.base import Catalog
from engines.kokoro.catalog import KokoroCatalog
from engines.piper.catalog import PiperCatalog
from engines.qwen.catalog import QwenCatalog


@cache
def catalogs() -> dict[str, Catalog]:
    folder = settings.MODELS_DIR
    engines = [KokoroCatalog(folder, settings.PRECISION), PiperCatalog(folder), QwenCatalog(folder)]
    return {catalog.name: catalog for catalog in engines}
