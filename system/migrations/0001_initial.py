from decimal import Decimal

import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="System",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("mcp_enabled", models.BooleanField(default=False, verbose_name="serve /mcp/")),
                (
                    "mcp_advanced_enabled",
                    models.BooleanField(default=False, verbose_name="serve /mcp/advanced/"),
                ),
                (
                    "download_origin",
                    models.CharField(
                        blank=True,
                        help_text="Where download links point, such as https://speech.example.com. Empty: VOICEBOOTH_BASE_URL, or else the address that the client used.",
                        max_length=200,
                    ),
                ),
                (
                    "default_voice",
                    models.CharField(
                        blank=True,
                        help_text="The built-in voice that “auto” means, for the languages it speaks. Empty: the best one here.",
                        max_length=200,
                    ),
                ),
                (
                    "usd_per_million_characters",
                    models.DecimalField(
                        decimal_places=6,
                        default=Decimal("15"),
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="USD per million characters",
                    ),
                ),
                (
                    "usd_per_clone",
                    models.DecimalField(
                        decimal_places=6,
                        default=Decimal("0.01"),
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="USD per clone",
                    ),
                ),
                (
                    "queue_capacity",
                    models.PositiveIntegerField(default=256, help_text="Unfinished requests, in all."),
                ),
                (
                    "queue_capacity_per_user",
                    models.PositiveIntegerField(default=64, help_text="Operators are exempt."),
                ),
                (
                    "calls_per_minute_per_user",
                    models.PositiveIntegerField(
                        default=3000,
                        help_text="To MCP and REST, for each web process. Operators are exempt.",
                        validators=[django.core.validators.MinValueValidator(1)],
                    ),
                ),
                (
                    "temporary_files",
                    models.PositiveIntegerField(
                        default=512,
                        help_text="Recordings behind the expiring links of talk_simple and talk_advanced.",
                    ),
                ),
                (
                    "temporary_mebibytes",
                    models.PositiveIntegerField(default=512, verbose_name="temporary MiB"),
                ),
                (
                    "temporary_percent_per_user",
                    models.PositiveIntegerField(
                        default=50,
                        help_text="One account's share of those files and MiB. Operators are exempt.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "upload_mebibytes_per_user",
                    models.PositiveIntegerField(
                        default=256,
                        help_text="Audio that an account has sent and no saved voice uses.",
                        verbose_name="upload MiB per user",
                    ),
                ),
                (
                    "asr_url",
                    models.CharField(
                        blank=True,
                        help_text="An OpenAI-compatible service. Empty: Whisper, on the workers.",
                        max_length=500,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^https?://[^\\s/]+(/\\S*)?$",
                                "Give an address such as http://gpu-box:8000/v1.",
                            )
                        ],
                        verbose_name="transcription address",
                    ),
                ),
                ("asr_key", models.CharField(blank=True, max_length=500, verbose_name="transcription key")),
                (
                    "asr_model",
                    models.CharField(
                        blank=True, default="whisper-1", max_length=200, verbose_name="transcription model"
                    ),
                ),
                (
                    "remote_url",
                    models.CharField(
                        blank=True,
                        help_text="An OpenAI-compatible speech server. Empty: none.",
                        max_length=500,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^https?://[^\\s/]+(/\\S*)?$",
                                "Give an address such as http://gpu-box:8000/v1.",
                            )
                        ],
                        verbose_name="remote address",
                    ),
                ),
                ("remote_key", models.CharField(blank=True, max_length=500)),
                ("remote_model", models.CharField(blank=True, max_length=100)),
                (
                    "remote_voices",
                    models.TextField(blank=True, help_text="Its names for them, with commas between."),
                ),
                (
                    "remote_languages",
                    models.CharField(
                        blank=True,
                        help_text="Codes such as “ar, en”, the voices' own first. Empty: any.",
                        max_length=200,
                    ),
                ),
                ("remote_clones", models.BooleanField(default=False)),
                ("remote_designs", models.BooleanField(default=False)),
                ("remote_takes_direction", models.BooleanField(default=False)),
                (
                    "remote_concurrency",
                    models.PositiveIntegerField(
                        default=4,
                        help_text="Sentences sent at once.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(64),
                        ],
                    ),
                ),
                (
                    "remote_timeout_seconds",
                    models.PositiveIntegerField(
                        default=120, validators=[django.core.validators.MinValueValidator(1)]
                    ),
                ),
            ],
            options={
                "verbose_name": "system",
                "verbose_name_plural": "system",
            },
        ),
        migrations.CreateModel(
            name="VoiceList",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("digest", models.CharField(max_length=64)),
                ("content", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("engines", models.JSONField(default=list)),
                ("device", models.CharField(max_length=20)),
                ("ready_models", models.JSONField(default=list)),
                ("resident_models", models.JSONField(default=list)),
                ("gpu_memory", models.JSONField(null=True)),
                (
                    "fingerprint",
                    models.CharField(blank=True, help_text="Of its secret key and storage.", max_length=16),
                ),
                ("heartbeat_at", models.DateTimeField()),
            ],
        ),
    ]
