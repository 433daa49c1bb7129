from django.db import models

from accounts.models import User
from system.tokens import new_id


class Reference(models.Model):
    """A user's recording of a speaker, as they sent it. It stays while a saved voice was made from it."""

    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    user = models.ForeignKey(User, models.PROTECT)
    sha256 = models.CharField(max_length=64)
    size_bytes = models.PositiveIntegerField()
    mime_type = models.CharField(max_length=100)
    file = models.CharField(max_length=100, blank=True, help_text="Its name in the storage, once it is here.")
    max_seconds = models.PositiveIntegerField(help_text="How much of it may be used.")
    upload_digest = models.CharField(max_length=64, blank=True, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)
    handle_expires_at = models.DateTimeField(null=True, help_text="Until when its id can be cloned from.")
    erase_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.id


class Imitation(models.Model):
    """What one engine needs to speak as somebody. Its id is a digest of what it was made from."""

    id = models.CharField(primary_key=True, max_length=32)
    user = models.ForeignKey(User, models.PROTECT)
    reference = models.ForeignKey(Reference, models.CASCADE, null=True, help_text="None if it was designed.")
    language = models.CharField(max_length=8)
    transcript = models.TextField(blank=True, help_text="The words of `pcm`. Empty: the identity only.")
    pcm = models.BinaryField(help_text="The part of the reference that is used: 24 kHz, 16 bits.")
    likeness = models.BinaryField()
    erase_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.id


class VoiceProfile(models.Model):
    """A voice that a user saved. Built-in voices have no row: the engines list them."""

    class Kind(models.TextChoices):
        REFERENCE = "reference"
        DESIGN = "design"

    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    owner = models.ForeignKey(User, models.CASCADE)
    name = models.CharField(max_length=80)
    folded_name = models.CharField(max_length=240, editable=False)
    profile_type = models.CharField(max_length=10, choices=Kind)
    engine = models.CharField(max_length=20)
    imitation = models.ForeignKey(Imitation, models.PROTECT, null=True)
    recipe = models.JSONField(default=dict, help_text="How a designed voice was made.")
    language = models.CharField(max_length=8)
    description = models.TextField(blank=True)
    transcript = models.TextField(blank=True)
    labels = models.JSONField(default=dict)
    tags = models.JSONField(default=list, blank=True)
    is_published = models.BooleanField(default=False, db_index=True, help_text="Every account may use it.")
    saved_through = models.CharField(max_length=255, blank=True, help_text="The owner's connected app.")
    saved_at = models.DateTimeField(help_text="When its sound was last made.")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "folded_name"], name="voice_names_are_unique")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def fidelity(self) -> str:
        if self.profile_type == self.Kind.DESIGN:
            return "designed"
        return "likeness" if self.engine == "kokoro" else "clone"


class Pronunciation(models.Model):
    user = models.ForeignKey(User, models.CASCADE)
    word = models.CharField(max_length=200)
    say_as = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "word"], name="one_rule_per_word")]

    def __str__(self) -> str:
        return self.word
