import sys
from typing import Any

from django import db

from config.management import base
from operations.doctor.examination import examine, unusable
from operations.doctor.findings import Finding

_MOST_LISTED = 20


class Command(base.Command):
    help = "Check the database, ledger, jobs, files, models and settings. Exits with 1 if anything is wrong."

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            base.migrate_if_needed()
        except db.Error as error:
            self._report({"database": [unusable(error)]})
        return super().execute(*args, **options)

    def handle(self, **_: Any) -> None:
        self._report(examine())

    def _report(self, findings: dict[str, list[Finding]]) -> None:
        for subject, found in findings.items():
            self.stdout.write(f"{subject}: {f'{len(found)} to fix' if found else 'ok'}")
            for finding in found[:_MOST_LISTED]:
                self.stdout.write(f"  {finding.problem}\n    Fix: {finding.fix}")
            if len(found) > _MOST_LISTED:
                self.stdout.write(f"  …and {len(found) - _MOST_LISTED} more.")
        if any(findings.values()):
            sys.exit(1)
