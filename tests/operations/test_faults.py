from django.db import connection

from benchmarks import faults


def test_a_short_fault_run_loses_nothing(tmp_path):
    report = faults.run(tmp_path, requests=40, kills=2, seed=8, postgresql=connection.vendor == "postgresql")
    assert faults.is_faultless(report), report
    assert report["completed"] == 40 and report["kills of web"] and report["kills of renderer"]
