"""The real Whisper, loaded once for all tests."""

from functools import cache

import pytest

from engines.base import Unavailable
from engines.resident import Resident
from engines.whisper.files import REPO, WhisperFiles
from engines.whisper.recognizer import Recognizer
from tests.models import MODELS


@cache
def real_files():
    files = WhisperFiles(MODELS)
    try:
        files.fetch(lambda *_: None)
    except Unavailable:
        pytest.skip(f"unreachable weights: {REPO}")
    return files


@cache
def real_recognizer():
    return Recognizer(real_files(), Resident(2**31))
