import time

from engines.resident import Resident


def test_only_a_real_load_is_timed():
    resident = Resident(100)
    with resident.use("model", 1, time.monotonic) as loaded_at:
        start, end = resident.last_loads["model"]
    assert start <= loaded_at <= end
    with resident.use("model", 1, time.monotonic):
        assert resident.last_loads == {"model": (start, end)}
