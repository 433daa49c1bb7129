"""Checks of the environment and the System page."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks
from django.core.exceptions import ValidationError

from operations.doctor.findings import Finding
from system.installation import fingerprint
from system.models import System, Worker

_OTHERS_ENTER, _OTHERS_READ = 0o011, 0o044


def check_settings() -> Iterator[Finding]:
    for message in checks.run_checks(include_deployment_checks=settings.BEHIND_HTTPS):
        if message.is_serious(checks.WARNING) and not message.is_silenced():
            yield Finding(message.msg, message.hint or f"See {message.id} in Django's list of system checks.")
    try:
        System.current().full_clean()
    except ValidationError as error:
        for field, problems in error.message_dict.items():
            yield Finding(f"{field}: {' '.join(problems)}", "Correct it under System in the admin.")
    address = urlsplit(settings.BASE_URL)
    if address.scheme == "http" and address.hostname not in ("localhost", "127.0.0.1", "::1"):
        yield Finding(
            "VOICEBOOTH_BASE_URL is not HTTPS, so keys and passwords cross the network in the clear.",
            "Put the server behind an HTTPS proxy, and give the proxy's address.",
        )
    folder = settings.DATA_DIR
    private = [*folder.glob("secret_key"), *folder.glob("voicebooth.sqlite3")]
    if folder.stat().st_mode & _OTHERS_ENTER and any(path.stat().st_mode & _OTHERS_READ for path in private):
        yield Finding("Other users of this machine can read the data folder.", f"Run: chmod 700 '{folder}'")
    for worker in Worker.live().exclude(fingerprint=fingerprint()):
        yield Finding(
            f"The worker {worker} has another secret key or storage than this process.",
            "Give every machine the same VOICEBOOTH_SECRET_KEY and VOICEBOOTH_STORAGE_URL.",
        )
    if settings.REDIS_URL:
        yield from _check_redis()


def _check_redis() -> Iterator[Finding]:
    import redis

    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=3, socket_timeout=3) as client:
            client.ping()
    except redis.RedisError as error:
        yield Finding(
            f"Redis does not answer, so each request waits up to a second longer at each step: {error}",
            "Start it, or correct VOICEBOOTH_REDIS_URL.",
        )
