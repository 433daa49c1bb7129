from datetime import timedelta
from decimal import Decimal
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.utils import timezone

from system.origins import clean_origin, is_allowed_host

# A worker, or its hold on a job, counts as dead after this long without a heartbeat.
HEARTBEAT_TIMEOUT = timedelta(seconds=15)


def _price(label: str, default: str) -> "models.DecimalField[Decimal, Decimal]":
    return models.DecimalField(
        label, max_digits=12, decimal_places=6, default=Decimal(default), validators=[MinValueValidator(0)]
    )


def _address(label: str, help_text: str) -> "models.CharField[str, str]":
    # Django's own URL field refuses a host without a dot, as on a LAN or in a compose file.
    is_url = RegexValidator(r"^https?://[^\s/]+(/\S*)?$", "Give an address such as http://gpu-box:8000/v1.")
    return models.CharField(label, max_length=500, blank=True, validators=[is_url], help_text=help_text)


class System(models.Model):
    """What an operator may change while the server runs. There is one row."""

    mcp_enabled = models.BooleanField("serve /mcp/", default=False)
    mcp_advanced_enabled = models.BooleanField("serve /mcp/advanced/", default=False)
    download_origin = models.CharField(
        max_length=200,
        blank=True,
        help_text="Where download links point, such as https://speech.example.com. "
        "Empty: VOICEBOOTH_BASE_URL, or else the address that the client used.",
    )
    default_voice = models.CharField(
        max_length=200,
        blank=True,
        help_text="The built-in voice that “auto” means, for the languages it speaks. Empty: the best one here.",
    )

    usd_per_million_characters = _price("USD per million characters", "15")
    usd_per_clone = _price("USD per clone", "0.01")

    queue_capacity = models.PositiveIntegerField(default=256, help_text="Unfinished requests, in all.")
    queue_capacity_per_user = models.PositiveIntegerField(default=64, help_text="Operators are exempt.")
    calls_per_minute_per_user = models.PositiveIntegerField(
        default=3000,
        validators=[MinValueValidator(1)],
        help_text="To MCP and REST, for each web process. Operators are exempt.",
    )
    temporary_files = models.PositiveIntegerField(
        default=512, help_text="Recordings behind the expiring links of talk_simple and talk_advanced."
    )
    temporary_mebibytes = models.PositiveIntegerField("temporary MiB", default=512)
    temporary_percent_per_user = models.PositiveIntegerField(
        default=50,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text="One account's share of those files and MiB. Operators are exempt.",
    )
    recording_hours_per_user = models.PositiveIntegerField(
        default=100,
        help_text="All that an account keeps. An hour of WAV takes 173 MB. Operators are exempt.",
    )
    upload_mebibytes_per_user = models.PositiveIntegerField(
        "upload MiB per user",
        default=256,
        help_text="Audio that an account has sent and no saved voice uses.",
    )

    asr_url = _address(
        "transcription address", "An OpenAI-compatible service. Empty: Whisper, on the workers."
    )
    asr_key = models.CharField("transcription key", max_length=500, blank=True)
    asr_model = models.CharField("transcription model", max_length=200, blank=True, default="whisper-1")

    remote_url = _address("remote address", "An OpenAI-compatible speech server. Empty: none.")
    remote_key = models.CharField(max_length=500, blank=True)
    remote_model = models.CharField(max_length=100, blank=True)
    remote_voices = models.TextField(blank=True, help_text="Its names for them, with commas between.")
    remote_languages = models.CharField(
        max_length=200, blank=True, help_text="Codes such as “ar, en”, the voices' own first. Empty: any."
    )
    remote_clones = models.BooleanField(default=False)
    remote_designs = models.BooleanField(default=False)
    remote_takes_direction = models.BooleanField(default=False)
    remote_concurrency = models.PositiveIntegerField(
        default=4,
        validators=[MinValueValidator(1), MaxValueValidator(64)],
        help_text="Sentences sent at once.",
    )
    remote_timeout_seconds = models.PositiveIntegerField(default=120, validators=[MinValueValidator(1)])

    class Meta:
        verbose_name = verbose_name_plural = "system"

    def __str__(self) -> str:
        return "System"

    @classmethod
    def current(cls) -> "System":
        # Most calls read it, and the ORM takes longer to build the query than the database to answer.
        found = cls.objects.raw(f'SELECT * FROM "{cls._meta.db_table}"')
        return next(iter(found), None) or cls.objects.get_or_create(pk=1)[0]

    @classmethod
    def lock(cls) -> "System":
        """Until the transaction ends, so that submissions take turns on PostgreSQL as they do on SQLite."""
        return cls.objects.select_for_update().get_or_create(pk=1)[0]

    def clean(self) -> None:
        if self.remote_url and not self.remote_model:
            raise ValidationError({"remote_model": "Give the remote server's name for its model."})
        if not self.download_origin:
            return
        try:
            self.download_origin = clean_origin(self.download_origin)
        except ValueError:
            raise ValidationError({"download_origin": "Give a scheme and a host, with no path."}) from None
        if not is_allowed_host(urlsplit(self.download_origin).netloc):
            raise ValidationError({"download_origin": "Add this host to VOICEBOOTH_ALLOWED_HOSTS first."})


class Worker(models.Model):
    """What a running worker says of itself."""

    name = models.CharField(primary_key=True, max_length=200)
    engines = models.JSONField(default=list)
    device = models.CharField(max_length=20)
    ready_models = models.JSONField(default=list)
    resident_models = models.JSONField(default=list)
    gpu_memory = models.JSONField(null=True)
    fingerprint = models.CharField(max_length=16, blank=True, help_text="Of its secret key and storage.")
    heartbeat_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name

    @classmethod
    def live(cls) -> "models.QuerySet[Worker]":
        return cls.objects.filter(heartbeat_at__gt=timezone.now() - HEARTBEAT_TIMEOUT)

    @classmethod
    def ready_anywhere(cls) -> frozenset[str]:
        return frozenset[str]().union(*cls.live().values_list("ready_models", flat=True))


class VoiceList(models.Model):
    """A file that names voices, from a worker's models folder, for web processes that cannot see that folder."""

    name = models.CharField(primary_key=True, max_length=300)
    digest = models.CharField(max_length=64)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.name
