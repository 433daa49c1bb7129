"""Loading a backup into an empty installation, whatever its database and storage."""

import shutil
import tempfile
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DEFAULT_DB_ALIAS
from pydantic import ValidationError

from accounts.models import User
from engines.hub import sha256_of
from operations import databases
from operations.backup import AUDIO, DATABASE, MANIFEST, SECRET_KEY, Manifest
from speech.inventory import named_files
from system.errors import Code, Refusal, invalid
from system.models import Worker


def restore(backup: Path) -> Manifest:
    """The rows come last and all at once, so a restore that was cut short can simply be run again."""
    if User.objects.exists() or Worker.live().exists():
        raise Refusal(
            Code.CONFLICT,
            "This installation is already in use, and restore overwrites nothing. Point "
            "VOICEBOOTH_DATA_DIR at a new folder (with PostgreSQL, VOICEBOOTH_DATABASE_URL at an empty "
            "database), and restore before starting the server.",
        )
    manifest = _verified(backup)
    with (
        tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as scratch,
        databases.opened(Path(shutil.copyfile(backup / DATABASE, Path(scratch) / DATABASE))) as alias,
    ):
        if databases.is_from_a_later_version(alias):
            raise invalid(
                f"The backup is from a later Voicebooth, {manifest.version}. Upgrade this one first."
            )
        databases.migrate(alias)
        Worker.objects.using(alias).all().delete()
        for name in named_files(alias).keys() - set(manifest.lost):
            default_storage.delete(name)  # or the copy would be given another name
            with (backup / AUDIO / name).open("rb") as file:
                default_storage.save(name, File(file))
        if (own_key := settings.DATA_DIR / SECRET_KEY).exists():  # if not, the environment gives the key
            own_key.write_bytes((backup / SECRET_KEY).read_bytes())
        databases.copy_rows(alias, DEFAULT_DB_ALIAS)
    return manifest


def _verified(backup: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate_json((backup / MANIFEST).read_bytes())
    except (OSError, ValidationError):
        raise invalid(f"{backup} is not a backup: it has no readable {MANIFEST}.") from None
    for name, digest in manifest.sha256.items():
        if not (backup / name).is_file() or sha256_of(backup / name) != digest:
            raise invalid(
                f"The backup's {name} is missing or damaged. Nothing was restored; use another copy."
            )
    return manifest
