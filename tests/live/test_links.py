from datetime import timedelta

import httpx2
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from speech.cleanup import clean_up
from speech.models import Keep, Link, Recording
from system.models import System


@pytest.fixture
def url(owner):
    return owner.call("talk_simple", text="A short line.")["download_url"]


def test_a_link_serves_get_head_and_ranges_without_a_key(url):
    whole = httpx2.get(url)
    size = len(whole.content)
    assert whole.headers["Cache-Control"] == "private, no-store"
    head = httpx2.head(url)
    assert (head.headers["Content-Length"], head.content) == (str(size), b"")
    for header, span in {
        "0-1": slice(0, 2),
        "10-": slice(10, size),
        "-5": slice(size - 5, size),
        "5-99999999": slice(5, size),
    }.items():
        part = httpx2.get(url, headers={"Range": f"bytes={header}"})
        assert (part.status_code, part.content) == (206, whole.content[span])
        assert part.headers["Content-Range"] == f"bytes {span.start}-{span.stop - 1}/{size}"
    assert httpx2.get(url, headers={"Range": f"bytes={size}-"}).status_code == 416
    assert httpx2.get(url, headers={"Range": "bytes=9-2"}).content == whole.content


def test_the_token_is_stored_nowhere(server, url):
    token = url.rpartition("/")[2].encode()
    assert httpx2.get(url[:-1]).status_code == 404
    assert not any(token[:-1] in file.read_bytes() for file in server.data_dir.iterdir() if file.is_file())


def test_an_expired_link_is_gone_before_and_after_cleanup(owner, url):
    past = timezone.now() - timedelta(seconds=1)
    recordings = Recording.objects.filter(user=owner.user)
    file = recordings.get().file
    Link.objects.filter(recording__in=recordings).update(expires_at=past)
    recordings.update(expires_at=past)
    assert httpx2.get(url).status_code == 410
    clean_up()
    assert httpx2.get(url).status_code == 410 and not default_storage.exists(file)


def test_a_full_store_refuses_before_synthesis_and_keeps_its_links(owner, url):
    System.objects.update(temporary_files=Recording.available().filter(keep=Keep.LINK).count())
    error = owner.call("talk_simple", text="One too many.")["error"]
    assert (error["code"], error["retryable"]) == ("capacity_full", True) and error["retry_after_seconds"] > 0
    clean_up()
    assert owner.jobs.count() == 1 and httpx2.get(url).status_code == 200
    assert owner.voiceover()["status"] == "completed"


def test_a_take_too_big_for_the_store_is_refused(owner):
    System.objects.update(temporary_mebibytes=1)
    assert (
        "0.5 MiB"
        in owner.call("talk_simple", text="A sentence of a usual length. " * 500)["error"]["message"]
    )


def test_links_use_the_download_origin(server, owner):
    System.objects.update(download_origin=f"http://localhost:{server.port}")
    assert owner.call("talk_simple", text="Hi.")["download_url"].startswith("http://localhost:")
