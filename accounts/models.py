from django.contrib.auth.models import AbstractUser
from django.db import models
from oauth2_provider.models import AbstractApplication


# The stubs cannot follow the toolkit's relation from an app to its user.
class User(AbstractUser):  # type: ignore[django-manager-missing]
    """An operator is a superuser: they may enter the admin, and have no credit limit."""


class Wallet(models.Model):
    """The sum of a user's entries. It has its own row so that saving a user cannot overwrite it."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True)
    balance_micros = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.user)


class Entry(models.Model):
    """A line of the ledger, in millionths of a dollar. Never changed or removed."""

    class Kind(models.TextChoices):
        GRANT = "grant"
        HOLD = "hold"
        RELEASE = "release"
        CHARGE = "charge"

    user = models.ForeignKey(User, models.PROTECT)
    user_id: int
    kind = models.CharField(max_length=10, choices=Kind)
    micros = models.BigIntegerField()
    job_id = models.CharField(max_length=32, blank=True)
    app = models.CharField(max_length=255, blank=True, help_text="The connected app that spent it.")
    month = models.DateField(help_text="The month whose spending cap it counts against: that of its hold.")
    note = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "ledger entry"
        verbose_name_plural = "ledger"
        constraints = [
            models.UniqueConstraint(
                fields=["job_id", "kind"], condition=~models.Q(job_id=""), name="one_entry_of_a_kind_per_job"
            )
        ]
        indexes = [models.Index(fields=["job_id"]), models.Index(fields=["user", "app", "month"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"


class ApiKey(models.Model):
    user = models.ForeignKey(User, models.CASCADE)
    name = models.CharField(max_length=80, blank=True)
    hint = models.CharField(max_length=12, help_text="The key's first characters.")
    digest = models.CharField(max_length=64, unique=True)
    scopes = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.hint}…"


class SignInLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE)
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Sign-in link {self.pk}"


class Client(AbstractApplication):
    """An OAuth app. Anyone can make one, and it can do nothing until a user connects it."""

    renews = models.BooleanField(default=False, help_text="Whether it registered for the refresh grant.")
    used_at = models.DateTimeField(null=True, help_text="Its latest approval or token.")


class Connection(models.Model):
    """A user's consent to an app. No token works without it, or beyond its scopes."""

    user = models.ForeignKey(User, models.CASCADE)
    client = models.ForeignKey(Client, models.CASCADE, verbose_name="app")
    scopes = models.JSONField(default=list)
    monthly_cap_micros = models.BigIntegerField(null=True)
    destination = models.TextField(help_text="Where the latest approval went.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "connected app"
        constraints = [models.UniqueConstraint(fields=["user", "client"], name="one_connection_per_app")]

    def __str__(self) -> str:
        return f"Connection {self.pk}"


class Tally(models.Model):
    """Somebody's attempts in the current window of one rate limit."""

    key = models.CharField(max_length=64, primary_key=True)
    attempts = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.key
