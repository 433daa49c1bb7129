"""Real models for tests, kept between runs."""

import os
from pathlib import Path

import platformdirs

CACHE = platformdirs.user_cache_path("voicebooth-tests")
MODELS = Path(os.environ.get("VOICEBOOTH_MODELS_DIR") or CACHE / "models")
