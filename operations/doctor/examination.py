"""Every check of an installation. None changes anything, and the server may be running."""

from collections.abc import Callable, Iterator

from django import db

from operations.doctor import configuration, files, records
from operations.doctor.findings import Finding

_CHECKS: dict[str, Callable[[], Iterator[Finding]]] = {
    "database": records.check_database,
    "ledger": records.check_ledger,
    "jobs": records.check_jobs,
    "files": files.check_files,
    "models": files.check_models,
    "settings": configuration.check_settings,
}


def examine() -> dict[str, list[Finding]]:
    findings: dict[str, list[Finding]] = {subject: [] for subject in _CHECKS}
    for subject, check in _CHECKS.items():
        try:
            findings[subject].extend(check())
        except (db.Error, OSError) as error:
            findings[subject].append(unusable(error))
    return findings


def unusable(error: Exception) -> Finding:
    if isinstance(error, db.Error):
        return Finding(
            f"The database cannot be used: {' '.join(str(error).split())}",
            "Start it and check VOICEBOOTH_DATABASE_URL, or make room on its disk. If it is damaged, "
            "restore the latest backup into a new data folder.",
        )
    return Finding(
        f"Files cannot be read or written: {error}",
        "Check the folder's owner and free space or, with S3, the bucket and key in VOICEBOOTH_STORAGE_URL.",
    )
