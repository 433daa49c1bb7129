"""The say command, beside a server and without one."""

import shutil
import subprocess

import pytest

from tests.listener import heard_in_file
from tests.live.test_mcp import LONG_TEXT
from tests.server import PIPER_VOICE, Server, eventually

VOICE = ("--voice", PIPER_VOICE, "--seed", 1)


def test_a_running_server_does_the_work_and_charges_the_named_account(owner, server, monkeypatch):
    monkeypatch.setitem(server.environment, "PYTHONPROFILEIMPORTTIME", "1")
    script = "\ufeffLunch is served.\r\n"
    done = server.manage("say", "-", "-o", "lunch.mp3", *VOICE, "--user", owner.user.username, input=script)
    assert heard_in_file((server.data_dir / "lunch.mp3").read_bytes()) == ["lunch", "is", "served"]
    assert done.stdout.startswith("Wrote lunch.mp3") and "django" not in done.stderr
    assert owner.jobs.get().charged_micros > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "missing/out.wav"], "cannot be written"),
        (["-o", "out.txt"], "must end in"),
        (["-o", "out.wav", "--voice", "nobody"], "nobody"),
        (["-o", "out.wav", "--speed", "quick"], "usage:"),
    ],
)
def test_a_mistake_is_explained_and_costs_nothing(owner, server, arguments, cause):
    done = server.manage("say", "Hello.", *arguments, "--user", owner.user.username, check=False)
    assert done.returncode and cause in done.stderr and "Traceback" not in done.stderr
    assert not owner.jobs.exists() and not (server.data_dir / "out.wav").exists()


def test_ending_the_command_cancels_its_speech(owner, server):
    command = [*server.command, "say", LONG_TEXT, "-o", "long.wav", "--user", owner.user.username]
    with subprocess.Popen(command, env=server.environment, cwd=server.data_dir) as process:
        eventually(lambda: owner.jobs.filter(sentences_done__gt=0).exists())
        process.kill()
    eventually(lambda: owner.jobs.get().is_finished)
    assert (owner.jobs.get().status, owner.jobs.get().charged_micros) == ("cancelled", 0)


def test_a_web_process_that_dies_midway_costs_neither_the_file_nor_a_second_charge(owner, server):
    command = [*server.command, "say", "-", "-o", "outlived.wav", "--user", owner.user.username]
    with subprocess.Popen(
        command, env=server.environment, cwd=server.data_dir, stdin=subprocess.PIPE
    ) as process:
        process.stdin.write(b"This is one of several sentences. " * 60)
        process.stdin.close()
        eventually(owner.jobs.exists)
        server.processes("web")[0].kill()
        assert process.wait(120) == 0
    recording = owner.jobs.get().recording
    assert (server.data_dir / "outlived.wav").stat().st_size == recording.size_bytes
    assert server.http().get("/healthz").is_success


def test_a_copy_of_the_data_folder_does_not_reach_the_originals_server(owner, server, tmp_path):
    shutil.copy(server.data_dir / "say_socket", tmp_path)
    done = Server(tmp_path).manage(
        "say", "Hi.", "-o", "out.wav", *VOICE, "--user", owner.user.username, check=False
    )
    assert "no account" in done.stderr and not owner.jobs.exists()


def test_it_needs_no_server_and_no_network(tmp_path):
    server = Server(tmp_path)
    server.environment["HF_HUB_OFFLINE"] = "1"
    (tmp_path / "say_socket").write_text(f"key {tmp_path}/left-by-a-dead-server")
    server.manage("say", "-", "-o", "out.wav", *VOICE, input="\ufeffGood morning.\r\n")
    assert heard_in_file((tmp_path / "out.wav").read_bytes()) == ["good", "morning"]
