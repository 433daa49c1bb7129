import pytest

from system.build import VERSION
from tests.operations import specimen
from tests.operations.booth import assert_recorded_and_charged_once


def test_this_version_has_left_a_data_folder():
    assert (specimen.FOLDERS / VERSION).is_dir(), specimen.__doc__


@pytest.mark.parametrize("folder", sorted(specimen.FOLDERS.iterdir()), ids=lambda folder: folder.name)
def test_every_versions_data_folder_opens_whole(folder, tmp_path, narrator):
    narrator.heard.clear()
    booth, seen = specimen.copy_of(folder, tmp_path / "data", narrator)
    with booth, specimen.client(booth, None) as app:
        assert_recorded_and_charged_once(booth, "unfinished")
        assert list(narrator.heard) == ["This is still to say."]
        assert specimen.observe(booth) == seen

        for voice in seen["voices"]:
            receipt = booth.order(voice["id"], "I know SQL.", voice_id=voice["id"], wait_seconds=50).json()
            assert receipt["voiceover"]["voice_name"] == voice["name"]
        assert narrator.heard["I know sequel."] == len(seen["voices"])
        retake = {"request_id": "again", "sentences": [2], "wait_seconds": 50}
        retaken = booth.request("POST", f"/api/voiceovers/{seen['recording']['id']}/retakes", json=retake)
        assert retaken.json()["status"] == "completed" and not narrator.heard["The lighthouse keeps sequel."]
        [(client_id,)] = booth.sql("SELECT client_id FROM accounts_client")
        renewal = {
            "grant_type": "refresh_token",
            "refresh_token": specimen.REFRESH_TOKEN,
            "client_id": client_id,
        }
        assert "access_token" in app.post("/oauth/token", data=renewal).json()
        assert booth.manage("doctor", check=False).stdout.count(": ok") == 6
