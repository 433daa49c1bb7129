import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import system.tokens


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Reference",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=system.tokens.new_id,
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("size_bytes", models.PositiveIntegerField()),
                ("mime_type", models.CharField(max_length=100)),
                (
                    "file",
                    models.CharField(
                        blank=True, help_text="Its name in the storage, once it is here.", max_length=100
                    ),
                ),
                ("max_seconds", models.PositiveIntegerField(help_text="How much of it may be used.")),
                ("upload_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "handle_expires_at",
                    models.DateTimeField(help_text="Until when its id can be cloned from.", null=True),
                ),
                ("erase_at", models.DateTimeField(db_index=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Imitation",
            fields=[
                ("id", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("language", models.CharField(max_length=8)),
                (
                    "transcript",
                    models.TextField(blank=True, help_text="The words of `pcm`. Empty: the identity only."),
                ),
                (
                    "pcm",
                    models.BinaryField(help_text="The part of the reference that is used: 24 kHz, 16 bits."),
                ),
                ("likeness", models.BinaryField()),
                ("erase_at", models.DateTimeField(db_index=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "reference",
                    models.ForeignKey(
                        help_text="None if it was designed.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="voices.reference",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pronunciation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("word", models.CharField(max_length=200)),
                ("say_as", models.TextField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("user", "word"), name="one_rule_per_word")],
            },
        ),
        migrations.CreateModel(
            name="VoiceProfile",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=system.tokens.new_id,
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", models.CharField(max_length=80)),
                ("folded_name", models.CharField(editable=False, max_length=240)),
                (
                    "profile_type",
                    models.CharField(
                        choices=[("reference", "Reference"), ("design", "Design")], max_length=10
                    ),
                ),
                ("engine", models.CharField(max_length=20)),
                ("recipe", models.JSONField(default=dict, help_text="How a designed voice was made.")),
                ("language", models.CharField(max_length=8)),
                ("description", models.TextField(blank=True)),
                ("transcript", models.TextField(blank=True)),
                ("labels", models.JSONField(default=dict)),
                ("tags", models.JSONField(blank=True, default=list)),
                (
                    "is_published",
                    models.BooleanField(db_index=True, default=False, help_text="Every account may use it."),
                ),
                (
                    "saved_through",
                    models.CharField(blank=True, help_text="The owner's connected app.", max_length=255),
                ),
                ("saved_at", models.DateTimeField(help_text="When its sound was last made.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "imitation",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="voices.imitation"
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("owner", "folded_name"), name="voice_names_are_unique")
                ],
            },
        ),
    ]
