from django.db import models

from accounts.models import User
from system.tokens import new_id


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
    language = models.CharField(max_length=8)
    description = models.TextField(blank=True)
    transcript = models.TextField(blank=True)
    tags = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "folded_name"], name="voice_names_are_unique")
        ]

    def __str__(self) -> str:
        return self.name


class Pronunciation(models.Model):
    user = models.ForeignKey(User, models.CASCADE)
    word = models.CharField(max_length=200)
    say_as = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "word"], name="one_rule_per_word")]

    def __str__(self) -> str:
        return self.word
