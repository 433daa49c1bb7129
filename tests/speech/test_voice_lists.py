from django.utils import timezone

from system.models import VoiceList, Worker
from voices.engines import workers_lists_folder
from voices.lists import copy_voice_lists


def test_an_imported_voice_is_listed_until_the_workers_that_run_lack_it(db, settings, tmp_path):
    def copied():
        copy_voice_lists()
        return {file.name for file in workers_lists_folder().iterdir()}

    settings.DATA_DIR = tmp_path
    both = {"voices.json", "narrator.onnx.json"}
    VoiceList.objects.bulk_create(VoiceList(name=name, content=b"{}") for name in both)
    Worker.objects.create(name="gpu", engines=["qwen"], heartbeat_at=timezone.now())
    assert copied() == both
    Worker.objects.create(
        name="cpu", engines=["piper"], ready_models=["narrator"], heartbeat_at=timezone.now()
    )
    assert copied() == both
    Worker.objects.update(ready_models=[])
    assert copied() == {"voices.json"}
