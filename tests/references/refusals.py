import time
from contextlib import contextmanager

import pytest

from system.errors import Code, Refusal


@contextmanager
def refused(words, code=Code.INVALID_ARGUMENT):
    with pytest.raises(Refusal, match=words) as caught:
        yield caught
    assert caught.value.code is code


def drip():
    """A reply that never stalls and never ends."""
    while True:
        yield b"x"
        time.sleep(0.01)
