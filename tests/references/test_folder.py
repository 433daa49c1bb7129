import os

import pytest

from tests.references.refusals import refused
from voices.references.folder import read_from_folder


@pytest.fixture
def folder(tmp_path):
    for name, content in ("input", b"audio"), ("input-private", b"secret"):
        (tmp_path / name / "takes").mkdir(parents=True)
        (tmp_path / name / "takes/é 1.wav").write_bytes(content)
    return tmp_path / "input"


def test_paths_and_links_within_the_folder_are_read(folder, tmp_path):
    (folder / "latest").symlink_to("takes/é 1.wav")
    (mount := tmp_path / "mount").symlink_to(folder)
    for location in "takes/é 1.wav", "./latest", folder / "latest", mount / "latest":
        assert read_from_folder(str(location), mount, 5) == b"audio"


def test_a_file_over_the_limit_is_refused(folder):
    with refused("larger than 4 bytes"):
        read_from_folder("takes/é 1.wav", folder, 4)


def test_escapes_and_non_files_get_the_same_answer_as_a_missing_file(folder, tmp_path):
    outside = tmp_path / "input-private"
    (folder / "out").symlink_to(outside)
    (folder / "out.wav").symlink_to(outside / "takes/é 1.wav")
    (folder / "dangling").symlink_to(outside / "missing")
    (folder / "loop").symlink_to("loop")
    (outside / "back").symlink_to(folder)
    os.mkfifo(folder / "fifo")
    escapes = ["../input-private/takes/é 1.wav", "../input/takes/é 1.wav", "out/takes/é 1.wav", "out.wav"]
    escapes += [f"{outside}/takes/é 1.wav", f"{outside}/missing", f"{outside}/back/takes/é 1.wav", "dangling"]
    messages = set()
    for location in ["missing", *escapes, "loop", "fifo", "fifo/a", "takes", "", "a\0b", "a" * 5000]:
        with refused("inside the input folder") as caught:
            read_from_folder(location, folder, 100)
        messages.add(caught.value.message)
    assert len(messages) == 1


@pytest.mark.parametrize("swapped", ["takes", "takes/é 1.wav"])
def test_a_link_swapped_in_after_the_check_is_not_followed(folder, tmp_path, monkeypatch, swapped):
    real_open = os.open

    def swap_then_open(*arguments, **options):
        if not (folder / swapped).is_symlink():
            (folder / swapped).rename(folder / "old")
            (folder / swapped).symlink_to(tmp_path / "input-private" / swapped)
        return real_open(*arguments, **options)

    monkeypatch.setattr(os, "open", swap_then_open)
    with refused("inside the input folder"):
        read_from_folder("takes/é 1.wav", folder, 100)
    assert (folder / "takes/é 1.wav").read_bytes() == b"secret"
