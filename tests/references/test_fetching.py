import asyncio
import gzip
import logging
from itertools import repeat

import httpx2
import pytest
import trustme

from system.errors import Code
from tests.references.refusals import drip, refused
from voices.references.fetching import fetch_chatgpt_file, fetch_url

PUBLIC, OTHER_PUBLIC, LAN, LINK_LOCAL = "93.184.216.34", "2606:2800::1", "192.168.1.9", "169.254.7.7"
AUDIO = (200, {}, b"audio")
ATTACHMENT = "https://files.oaiusercontent.com/file-1?se=12%3A00&sig=a%2Bb"


def fetch(url, allowed=("*",), lan=False, **limits):
    return asyncio.run(fetch_url(url, allowed_hosts=allowed, lan=lan, **{"max_bytes": 10**7} | limits))


def fetch_from(server, path="/a.wav", **limits):
    return fetch(f"http://{server.address}{path}", [server.address], **limits)


def fetch_attachment(url, max_bytes=100):
    return asyncio.run(fetch_chatgpt_file(url, max_bytes=max_bytes))


def redirect(location):
    return 302, {"Location": location}, b""


def test_the_connection_goes_to_the_address_that_was_checked(internet, names):
    answers = [[PUBLIC], [LAN]]

    async def rebinding():
        return answers.pop(0)

    names["media.test"] = rebinding
    assert fetch(" https://media.test:8443/a b.wav?x=1%2B2\n") == b"audio"
    [request] = internet.requests
    assert str(request.url) == f"https://{PUBLIC}:8443/a%20b.wav?x=1%2B2"
    assert (request.headers["Host"], request.extensions["sni_hostname"]) == ("media.test:8443", "media.test")


def test_the_next_address_is_tried_when_one_is_down(internet, names):
    names["media.test"] = [PUBLIC, OTHER_PUBLIC]
    internet.replies.append(httpx2.ConnectError("down"))
    assert fetch("http://media.test/") == b"audio"
    assert [request.url.host for request in internet.requests] == [PUBLIC, OTHER_PUBLIC]


def test_lan_hosts_are_for_operators_and_for_those_named(internet, names):
    names["nas.test"] = [PUBLIC, LAN]
    with refused("private address"):
        fetch("http://nas.test/")
    assert not internet.requests
    assert fetch("http://nas.test/", lan=True) == fetch("http://nas.test/", ["*", "nas.test"]) == b"audio"


@pytest.mark.parametrize("host", ["local.test", "127.0.0.1", "[::1]", "[::ffff:7f00:1]"])
def test_loopback_needs_naming_even_for_operators(internet, names, host):
    names["local.test"] = ["127.0.0.1"]
    with refused("private address"):
        fetch(f"http://{host}/", lan=True)
    assert not internet.requests


def test_naming_a_link_local_host_does_not_open_it(internet, names):
    names["odd.test"] = [LINK_LOCAL]
    with refused("never fetched"):
        fetch("http://odd.test/", ["odd.test"], lan=True)
    assert not internet.requests


@pytest.mark.parametrize(
    ("url", "words"),
    [
        *[(f"http://{host}/", "not valid") for host in ("2130706433", "0x7f.1", "0177.0.0.1", "127.1", "0")],
        *[
            (f"http://{host}/", "not valid")
            for host in ("", "[fd12::1%25eth0]", "a:0", "a:65536", "a:b", "[")
        ],
        ("http://127.0.0.1./", "not valid"),
        ("http://media.test/\r\nX: y", "not valid"),
        ("http://xn--0.test/", "not found"),
        ("http://me:secret@media.test/", "password"),
        ("http://media.test\\@other.test/", "password"),
        *[(url, "must start with") for url in ("file:///a.wav", "ftp://media.test/", "data:,a", "a.wav", "")],
        ("http://unknown.test/", "not found"),
    ],
)
def test_bad_urls_are_refused_before_connecting(internet, url, words):
    with refused(words):
        fetch(url, lan=True)
    assert not internet.requests


@pytest.mark.parametrize("allowed", [[], [""]])
def test_an_empty_allow_list_disables_urls(internet, allowed):
    with refused("does not fetch"):
        fetch(f"http://{PUBLIC}/", allowed, lan=True)


@pytest.mark.parametrize(
    ("location", "words"),
    [
        ("//inner.media.test/", "private address"),
        ("http://other.test/", "allowed hosts"),
        ("file:///a.wav", "must start with"),
        ("http://me:secret@www.media.test/", "password"),
        ("http://[/", "not valid"),
    ],
)
def test_each_hop_is_checked_like_the_first(internet, names, location, words):
    names.update({"www.media.test": [PUBLIC], "inner.media.test": [LAN], "other.test": [PUBLIC]})
    internet.replies.append(redirect(location))
    with refused(words):
        fetch("http://www.media.test/", ["*.media.test"])
    assert len(internet.requests) == 1


def test_three_redirects_are_followed_and_four_are_not(serve):
    server = serve(redirect("/b/c"), redirect("d?e=1"), redirect("../f"), AUDIO)
    assert fetch_from(server) == b"audio"
    assert [request.path for request in server.requests] == ["/a.wav", "/b/c", "/b/d?e=1", "/f"]
    looping = serve(redirect("/again"))
    with refused("more than 3 times"):
        fetch_from(looping)
    assert len(looping.requests) == 4


def test_the_size_limit_holds_whether_or_not_a_length_is_stated(serve):
    assert fetch_from(serve(AUDIO), max_bytes=5) == b"audio"
    for reply in (200, {}, repeat(bytes(65536))), (200, {"Content-Length": 10_000_001}, drip()):
        with refused("larger than 10,000,000 bytes"):
            fetch_from(serve(reply))


def test_a_compressed_reply_is_never_unpacked(serve):
    server = serve((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(1_000_000))))
    with refused("compressed reply"):
        fetch_from(server)
    assert server.requests[0].headers["Accept-Encoding"] == "identity"


@pytest.mark.parametrize("status", [200, None], ids=["body", "headers"])
def test_a_slow_drip_meets_the_deadline(serve, status):
    with refused("more than 0.2 seconds", Code.UNAVAILABLE):
        fetch_from(serve((status, {}, drip())), seconds=0.2)


def test_the_deadline_covers_dns(internet, names):
    names["slow.test"] = lambda: asyncio.Event().wait()
    with refused("more than 0.05 seconds", Code.UNAVAILABLE):
        fetch("http://slow.test/", seconds=0.05)


@pytest.mark.parametrize(
    ("reply", "words", "code"),
    [
        ((404, {}, b"private words"), "HTTP 404", Code.INVALID_ARGUMENT),
        ((302, {}, b""), "HTTP 302", Code.INVALID_ARGUMENT),
        ((503, {}, b""), "HTTP 503", Code.UNAVAILABLE),
        ((200, {"Content-Length": 50}, b"half"), "failed", Code.UNAVAILABLE),
        ((200, {"Content-Length": "many"}, b""), "failed", Code.UNAVAILABLE),
        ((None, {}, b"private words\r\n\r\n"), "failed", Code.UNAVAILABLE),
    ],
)
def test_failures_say_whether_to_retry_and_quote_nothing(serve, reply, words, code):
    with refused(words, code) as caught:
        fetch_from(serve(reply), "/a?sig=private")
    assert "private" not in caught.value.message


def test_proxies_in_the_environment_are_ignored_and_urls_are_not_logged(serve, monkeypatch, caplog):
    proxy = serve((200, {}, b"proxied"))
    for name in "http_proxy", "all_proxy":
        monkeypatch.setenv(name, f"http://{proxy.address}")
    monkeypatch.setenv("no_proxy", "")
    with caplog.at_level(logging.DEBUG):
        assert fetch_from(serve(AUDIO), "/a?sig=secret") == b"audio"
    assert "secret" not in caplog.text


def test_tls_is_verified_against_the_name_on_every_hop(serve, names, authority):
    names["media.test"] = names["other.test"] = ["127.0.0.1"]
    server = serve(AUDIO, certificate=authority.issue_cert("media.test"))
    url = f"https://media.test:{server.server_port}/"
    assert fetch(url, list(names)) == b"audio"
    server.replies = [redirect(url.replace("media", "other")), AUDIO]
    with refused(r"certificate of other\.test"):
        fetch(url, list(names))


def test_a_certificate_from_an_unknown_authority_is_refused(serve, authority):
    server = serve(AUDIO, certificate=trustme.CA().issue_cert("127.0.0.1"))
    with refused("certificate"):
        fetch(f"https://{server.address}/", [server.address])


def test_a_chatgpt_attachment_is_fetched_with_its_signature_intact(internet, names):
    names["files.oaiusercontent.com"] = [PUBLIC]
    assert fetch_attachment(ATTACHMENT) == b"audio"
    assert internet.requests[0].url.raw_path == b"/file-1?se=12%3A00&sig=a%2Bb"
    with refused("larger than 4 bytes"):
        fetch_attachment(ATTACHMENT, max_bytes=4)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("https", "http"),
        (".com", ".com:8443"),
        (".com", ".com.other.test"),
        ("files.", "files"),
        ("files.oaiusercontent.com", "other.blob.core.windows.net"),
        ("files.oaiusercontent.com", "oaisdmntpreastus.blob.core.windows.net.other.test"),
    ],
)
def test_attachments_come_only_from_chatgpts_hosts_over_https(internet, old, new):
    with refused("Only attachments"):
        fetch_attachment(ATTACHMENT.replace(old, new))
    assert not internet.requests


def test_an_attachment_may_neither_redirect_nor_be_private(internet, names):
    names["files.oaiusercontent.com"] = [PUBLIC]
    internet.replies.append(redirect(ATTACHMENT))
    with refused("redirects"):
        fetch_attachment(ATTACHMENT)
    names["files.oaiusercontent.com"] = [LAN]
    with refused("private address"):
        fetch_attachment(ATTACHMENT)
    assert len(internet.requests) == 1


def test_a_regional_attachment_is_fetched_even_with_urls_switched_off(internet, names, settings):
    settings.AUDIO_URL_ALLOWED_HOSTS = []
    names["sdmntpreastus2.oaiusercontent.com"] = [PUBLIC]
    assert fetch_attachment(ATTACHMENT.replace("files", "sdmntpreastus2")) == b"audio"


def test_an_attachment_in_azure_must_be_public_and_allowed_by_the_operator(internet, names, settings):
    host = "oaisdmntpreastus.blob.core.windows.net"
    url, names[host] = f"https://{host}/files/1", [PUBLIC]
    settings.AUDIO_URL_ALLOWED_HOSTS = ["*"]
    assert fetch_attachment(url) == b"audio"
    settings.AUDIO_URL_ALLOWED_HOSTS = ["media.test"]
    with refused("allowed hosts"):
        fetch_attachment(url)
    settings.AUDIO_URL_ALLOWED_HOSTS, names[host] = [host], [LAN]
    with refused("private address"):
        fetch_attachment(url)
    assert len(internet.requests) == 1
