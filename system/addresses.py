"""How far an IP address reaches. Whatever fetches a URL that a user chose asks this first."""

from enum import Enum, auto
from ipaddress import IPv4Address, IPv6Address, ip_network


class Reach(Enum):
    PUBLIC = auto()
    LAN = auto()
    LOOPBACK = auto()
    NEVER = auto()


# The first match decides. Python's own flags miss some of these, and differ between its releases.
_RANGES = [
    (ip_network(network), reach)
    for reach, networks in (
        (Reach.NEVER, "100.100.100.200 168.63.129.16 fd00:ec2::/32 fd20:ce::254"),  # cloud metadata
        (Reach.LOOPBACK, "127.0.0.0/8 ::1"),
        (Reach.LAN, "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7"),
        (Reach.NEVER, "0.0.0.0/8 169.254.0.0/16 224.0.0.0/3"),  # unspecified, link-local, multicast and up
        (Reach.NEVER, "192.0.0.0/24 198.18.0.0/15"),  # protocol assignments, benchmarking
        (Reach.NEVER, "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 2001:db8::/32 3fff::/20"),  # examples
        (Reach.NEVER, "192.88.99.0/24 2002::/16 2001::/23"),  # 6to4 and Teredo tunnel to any IPv4 address
        (Reach.PUBLIC, "0.0.0.0/0 2000::/3"),
    )
    for network in networks.split()
]
_NAT64 = ip_network("64:ff9b::/96")


def reach_of(address: IPv4Address | IPv6Address) -> Reach:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped:
            return reach_of(address.ipv4_mapped)
        if address in _NAT64:  # how an IPv6-only server sees the public IPv4 internet
            is_public = reach_of(IPv4Address(address.packed[-4:])) is Reach.PUBLIC
            return Reach.PUBLIC if is_public else Reach.NEVER
    return next((reach for network, reach in _RANGES if address in network), Reach.NEVER)
