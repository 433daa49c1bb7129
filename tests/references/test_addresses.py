from ipaddress import ip_address

import httpx2
import pytest

from system.addresses import Reach, reach_of
from tests.references.refusals import refused
from voices.references.addresses import permitted_reach

ADDRESSES = {
    Reach.PUBLIC: "93.184.216.34 172.32.0.1 100.128.0.1 2606:2800::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822",
    Reach.LAN: "10.1.2.3 172.31.0.1 192.168.1.9 100.64.0.1 fd12::1 ::ffff:10.0.0.1",
    Reach.LOOPBACK: "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1",
    Reach.NEVER: """0.0.0.0 0.1.2.3 :: 169.254.7.7 fe80::1 fec0::1 224.0.0.1 ff02::1 240.0.0.1 255.255.255.255
        192.0.0.8 192.0.2.1 198.18.0.1 2001:db8::1 ::ffff:169.254.7.7 ::127.0.0.1 ::ffff:0:a00:1 2002:7f00:1::
        2001::1 64:ff9b::a00:1 64:ff9b::7f00:1 64:ff9b:1::1 100.100.100.200 168.63.129.16 fd00:ec2::254""",
}


@pytest.mark.parametrize("reach", Reach)
def test_addresses_are_sorted_by_where_they_really_lead(reach):
    addresses = ADDRESSES[reach].split()
    assert {text: reach_of(ip_address(text)) for text in addresses} == dict.fromkeys(addresses, reach)


@pytest.mark.parametrize(
    ("entry", "url"),
    [
        ("nas.test", "http://NAS.test.:8080/a"),
        (" NAS.Test ", "https://nas.test/a"),
        ("nas.test:443", "https://nas.test/a"),
        ("nas.test:80", "http://nas.test/a"),
        ("bücher.test", "http://xn--bcher-kva.test/a"),
        ("10.0.0.5:81", "http://10.0.0.5:81/a"),
        ("fd12:0::1", "http://[fd12::1]/a"),
        ("[fd12::1]:81", "http://[FD12::1]:81/a"),
    ],
)
def test_a_named_host_may_be_private(entry, url):
    assert permitted_reach(httpx2.URL(url), [entry], False) == {Reach.PUBLIC, Reach.LAN, Reach.LOOPBACK}


@pytest.mark.parametrize("entry", ["*", "*.media.test", "*.media.test:80", "*:80"])
def test_a_wildcard_opens_the_lan_to_operators_alone_and_loopback_to_nobody(entry):
    url = httpx2.URL("http://a.b.media.test/")
    assert permitted_reach(url, [entry], False) == {Reach.PUBLIC}
    assert permitted_reach(url, [entry], True) == {Reach.PUBLIC, Reach.LAN}


@pytest.mark.parametrize(
    ("entry", "url"),
    [
        ("media.test", "http://a.media.test/"),
        ("media.test", "http://media.test.other.test/"),
        ("*.media.test", "http://media.test/"),
        ("*.media.test", "http://othermedia.test/"),
        ("media.test:8080", "http://media.test/"),
        ("media.test:443", "http://media.test/"),
        ("media.test:port", "http://media.test/"),
    ],
)
def test_other_hosts_and_ports_are_refused(entry, url):
    with refused("allowed hosts"):
        permitted_reach(httpx2.URL(url), [entry], True)
