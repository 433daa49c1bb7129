"""The product's settings, on a data folder that lasts for one test run."""

import atexit
import os
import shutil
import tempfile

from tests.models import MODELS

for name in [name for name in os.environ if name.startswith("VOICEBOOTH_")]:
    del os.environ[name]
os.environ["VOICEBOOTH_DATA_DIR"] = tempfile.mkdtemp(prefix="voicebooth-test-")
os.environ["VOICEBOOTH_MODELS_DIR"] = str(MODELS)
atexit.register(shutil.rmtree, os.environ["VOICEBOOTH_DATA_DIR"], ignore_errors=True)

from config.settings import *  # noqa: E402, F403
