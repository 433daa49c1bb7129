"""Checks of the audio storage and the models folder."""

import shutil
from collections.abc import Iterator

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from engines.hub import changed_files
from operations.doctor.findings import Finding
from speech.inventory import database_made_at, named_files, stored_files, unclaimed_files
from system.models import System
from system.tokens import new_id
from voices.builtin import find_voice

_LEAST_FREE_MEBIBYTES = 100


def check_files() -> Iterator[Finding]:
    if (free := shutil.disk_usage(settings.DATA_DIR).free // 2**20) < _LEAST_FREE_MEBIBYTES:
        yield Finding(
            f"The data folder's disk has {free} MiB free.",
            "Make room: run `cleanup`, delete unused models, or move the folder to a larger disk.",
        )
    named = named_files()
    sizes = {file.name: file.size_bytes for file in stored_files()}
    for name in sorted(named.keys() & named_files().keys()):  # read again, since users delete meanwhile
        if name not in sizes or named[name] not in (None, sizes[name]):
            yield Finding(
                f"{name} is {'damaged' if name in sizes else 'missing'}.",
                f"Copy audio/{name} from a backup, or have its owner delete the recording or voice.",
            )
    made_at = database_made_at()
    if foreign := [file.name for file in unclaimed_files() if file.modified_at <= made_at]:
        yield Finding(
            f"{len(foreign)} of the stored files, such as {foreign[0]}, are older than the database and unknown to it.",
            "Check VOICEBOOTH_DATABASE_URL and VOICEBOOTH_STORAGE_URL. If both are right, move those files away.",
        )
    default_storage.delete(default_storage.save(f"references/{new_id()}.probe", ContentFile(b"probe")))


def check_models() -> Iterator[Finding]:
    for path in changed_files(settings.MODELS_DIR):
        engine = path.relative_to(settings.MODELS_DIR).parts[0]
        yield Finding(
            f"{path} has changed since it was downloaded or imported.",
            f"Delete it, to have it downloaded again. Or run `import_model {engine} FOLDER` with a good copy.",
        )
    if (name := System.current().default_voice) and not find_voice(name):
        yield Finding(
            f"The default voice, {name}, is unknown here.",
            "Run `fetch_models`, import it with `import_model`, or choose another under System in the admin.",
        )
