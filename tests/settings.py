"""The product's settings, on a data folder that lasts for one test run.

With TEST_DATABASE=postgresql, the database is a throwaway PostgreSQL server instead of SQLite.
"""

import atexit
import os
import shutil
import tempfile

from tests.models import MODELS

for name in [name for name in os.environ if name.startswith("VOICEBOOTH_")]:
    del os.environ[name]
# Tests run side by side, and a thread that spins would hold a core that another needs.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ["VOICEBOOTH_DATA_DIR"] = tempfile.mkdtemp(prefix="voicebooth-test-")
os.environ["VOICEBOOTH_MODELS_DIR"] = str(MODELS)
atexit.register(shutil.rmtree, os.environ["VOICEBOOTH_DATA_DIR"], ignore_errors=True)

if os.environ.get("TEST_DATABASE") == "postgresql":
    from tests.services import PostgreSQL, variables

    _database = PostgreSQL().__enter__()
    atexit.register(_database.__exit__)
    os.environ.update({f"VOICEBOOTH_{name}": value for name, value in variables(_database).items()})

from config.settings import *  # noqa: E402, F403
