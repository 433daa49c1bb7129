import io
import json
import zipfile

import pytest
from asgiref.sync import async_to_sync
from django.core.files.storage import default_storage
from django.urls import reverse

from accounts.keys import create_key
from accounts.models import ApiKey
from dashboard import export
from tests.dashboard.library import saved_voice
from tests.references import recordings
from voices.references import store

# The reply is written on other threads, which see only what has been committed.
pytestmark = pytest.mark.django_db(transaction=True)


def download(browser):
    async def read(reply):
        return [block async for block in reply.streaming_content]

    blocks = async_to_sync(read)(browser.get(reverse("export")))
    with zipfile.ZipFile(io.BytesIO(b"".join(blocks))) as archive:
        return blocks, {name: archive.read(name) for name in archive.namelist()}


def test_the_export_has_all_of_ones_own_data_and_nobody_elses(client, stranger, user, record, monkeypatch):
    monkeypatch.setattr(export, "_ROWS_PER_READ", 2)
    made = [record(text) for text in ("Secret café.", "Secret two.", "Secret three.")]
    saved_voice(user, "Secret voice")
    clip = recordings.encode(recordings.tone(15))
    reference = store.keep_upload(user, clip)
    key = create_key(user, name="Secret key")

    blocks, files = download(client)
    for recording in made:
        stem = f"recordings/{recording.created_at:%Y-%m-%d}-{recording.id}"
        with default_storage.open(recording.file) as audio:
            assert files[f"{stem}.wav"] == audio.read()
        assert json.loads(files[f"{stem}.json"])["text"] == recording.opening
    assert files[f"references/{reference.id}.wav"] == clip
    assert json.loads(files["voices.jsonl"])["name"] == "Secret voice"
    entries = [json.loads(line)["micros"] for line in files["ledger.jsonl"].splitlines()]
    assert sum(entries) == json.loads(files["account.json"])["balance_micros"]
    assert max(map(len, blocks)) < len(clip)
    everything = b"".join(blocks)
    assert key.encode() not in everything and ApiKey.objects.get().digest.encode() not in everything

    _, files = download(stranger)
    assert [name for name, data in files.items() if data] == ["account.json"]
