from django.db import models
from django.utils import timezone

from accounts.models import User
from system.tokens import new_id


class Keep(models.TextChoices):
    """What becomes of a job's recording."""

    LIBRARY = "library", "kept in the library"
    LINK = "link", "kept until its link expires"
    REPLY = "reply", "sent in the reply, and kept for a few minutes"
    PREVIEW = "preview", "kept as its voice's preview"


class Job(models.Model):
    """An accepted request and its receipt. Only speech.jobs changes its state."""

    class Status(models.TextChoices):
        ACCEPTED = "accepted"
        RUNNING = "running"
        COMPLETED = "completed"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Kind(models.TextChoices):
        SPEECH = "speech"
        VOICE = "voice", "a new voice"
        PREVIEW = "preview"
        TRANSCRIPTION = "transcription"

    UNFINISHED = (Status.ACCEPTED, Status.RUNNING)

    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    user = models.ForeignKey(User, models.CASCADE, db_index=False)
    request_id = models.CharField(max_length=128)
    input_digest = models.CharField(max_length=64)
    label = models.CharField(
        max_length=80, blank=True, help_text="Its X-Qwen-Request-ID, which need not be unique."
    )
    keep = models.CharField(max_length=10, choices=Keep)
    kind = models.CharField(max_length=15, choices=Kind, default=Kind.SPEECH)
    keep_seconds = models.PositiveIntegerField(default=0)
    engines = models.CharField(max_length=100, help_text="Joined by “+”. It names the job's queue.")
    reserved_bytes = models.BigIntegerField(default=0, help_text="Its claim on the temporary store.")
    reserved_seconds = models.FloatField(
        default=0, help_text="Its claim on its account's hours of recordings."
    )

    status = models.CharField(max_length=10, choices=Status, default=Status.ACCEPTED)
    attempt = models.PositiveIntegerField(default=0)
    strikes = models.PositiveIntegerField(default=0, help_text="Workers lost since it last made progress.")
    worker = models.CharField(max_length=200, blank=True)
    heartbeat_at = models.DateTimeField()
    activity = models.CharField(max_length=200, blank=True)
    sentences_total = models.PositiveIntegerField()
    sentences_done = models.PositiveIntegerField(default=0)

    price_micros = models.BigIntegerField()
    charged_micros = models.BigIntegerField(default=0)
    saved_voices = models.JSONField(default=dict, help_text="Their ids by their names.")
    error_code = models.CharField(max_length=30, blank=True)
    error_message = models.TextField(blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "request_id"], name="request_ids_are_per_user")
        ]
        indexes = [
            models.Index(fields=["status", "-created_at"], name="jobs_by_status"),
            models.Index(fields=["user", "-created_at", "charged_micros"], name="spending_by_time"),
            models.Index(fields=["-created_at"], name="newest_jobs"),
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def is_finished(self) -> bool:
        return self.status not in self.UNFINISHED


class Script(models.Model):
    """A job's input. It has its own row because it is large, and is erased a day after the job ends."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True)
    score = models.TextField(help_text="A speech.score.Score or Dictation as JSON.")
    result = models.JSONField(
        null=True, help_text="What a transcription heard, or what a reply's worker measured."
    )

    def __str__(self) -> str:
        return self.job_id


class Piece(models.Model):
    """Rendered audio of one unit, kept until its job ends. A streamed unit can come in several parts."""

    job = models.ForeignKey(Job, models.CASCADE, db_index=False)
    unit = models.PositiveIntegerField()
    part = models.PositiveIntegerField()
    is_last = models.BooleanField()
    pcm = models.BinaryField()
    words = models.JSONField(help_text="[start, end, start_seconds, end_seconds] in the spoken text.")
    verdict = models.JSONField(null=True, help_text="If it was to be verified: a status, and what was heard.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "unit", "part"], name="a_piece_is_stored_once")]

    def __str__(self) -> str:
        return f"{self.job_id} {self.unit}.{self.part}"


class Recording(models.Model):
    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    job = models.OneToOneField(Job, models.PROTECT)
    user = models.ForeignKey(User, models.PROTECT, db_index=False)
    keep = models.CharField(max_length=10, choices=Keep)
    voice_id = models.CharField(max_length=200)
    voice_name = models.CharField(max_length=200)
    fidelity = models.CharField(max_length=10, default="built_in")
    engine = models.CharField(max_length=100)
    opening = models.CharField(max_length=256)
    file = models.CharField(max_length=100, unique=True, help_text="Its name in the storage.")
    master = models.CharField(max_length=100, blank=True, help_text="A lossless copy of a lossy voiceover.")
    format = models.CharField(max_length=8)
    size_bytes = models.BigIntegerField()
    seconds = models.FloatField()
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["user", "keep", "-created_at", "-id"]),
            models.Index(fields=["user", "keep", "voice_id", "-created_at", "-id"]),
            models.Index(fields=["keep", "expires_at", "size_bytes"], name="space_by_expiry"),
            models.Index(fields=["user", "seconds"], name="hours_by_user"),
            models.Index(fields=["-created_at"], name="newest_recordings"),
            models.Index(fields=["voice_id"], condition=models.Q(keep="preview"), name="previews_by_voice"),
        ]

    def __str__(self) -> str:
        return self.id

    @classmethod
    def available(cls) -> "models.QuerySet[Recording]":
        return cls.objects.exclude(expires_at__lte=timezone.now())


class Transcript(models.Model):
    """The large parts of a recording, apart so that lists stay quick."""

    recording = models.OneToOneField(Recording, models.CASCADE, primary_key=True)
    text = models.TextField(help_text="The script as it was sent.")
    sentences = models.JSONField(help_text="Each one's text, start and end, and its words with theirs.")
    verification = models.JSONField(null=True)
    notes = models.JSONField(default=list)
    making = models.JSONField(default=dict, help_text="What a retake needs to know of how it was made.")

    def __str__(self) -> str:
        return self.recording_id


class SearchText(models.Model):
    """A library recording's words, case-folded. On SQLite, triggers keep a trigram index of this table;
    a migration that rebuilds the table must make them again."""

    recording = models.OneToOneField(Recording, models.CASCADE)
    opening = models.TextField()
    whole = models.TextField()

    def __str__(self) -> str:
        return self.recording_id


class Pace(models.Model):
    """How long a voice has spoken in one language, and how long a usual voice would have taken."""

    id = models.CharField(primary_key=True, max_length=64)
    real_seconds = models.FloatField(default=0)
    usual_seconds = models.FloatField(default=0)

    def __str__(self) -> str:
        return self.id


class Link(models.Model):
    """Whoever holds the token may fetch the recording. The row outlasts it, to answer 410."""

    digest = models.CharField(max_length=64, unique=True)
    recording = models.ForeignKey(Recording, models.SET_NULL, null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"Link {self.pk}"
