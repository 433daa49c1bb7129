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
            name="Job",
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
                ("request_id", models.CharField(max_length=128)),
                ("input_digest", models.CharField(max_length=64)),
                (
                    "label",
                    models.CharField(
                        blank=True,
                        help_text="Its X-Qwen-Request-ID, which need not be unique.",
                        max_length=80,
                    ),
                ),
                (
                    "keep",
                    models.CharField(
                        choices=[
                            ("library", "kept in the library"),
                            ("link", "kept until its link expires"),
                            ("reply", "sent in the reply, and kept for a few minutes"),
                            ("preview", "kept as its voice's preview"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("speech", "Speech"),
                            ("voice", "a new voice"),
                            ("preview", "Preview"),
                            ("transcription", "Transcription"),
                        ],
                        default="speech",
                        max_length=15,
                    ),
                ),
                ("keep_seconds", models.PositiveIntegerField(default=0)),
                (
                    "engines",
                    models.CharField(help_text="Joined by “+”. It names the job's queue.", max_length=100),
                ),
                (
                    "reserved_bytes",
                    models.BigIntegerField(default=0, help_text="Its claim on the temporary store."),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("accepted", "Accepted"),
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="accepted",
                        max_length=10,
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=0)),
                (
                    "strikes",
                    models.PositiveIntegerField(
                        default=0, help_text="Workers lost since it last made progress."
                    ),
                ),
                ("worker", models.CharField(blank=True, max_length=200)),
                ("heartbeat_at", models.DateTimeField()),
                ("activity", models.CharField(blank=True, max_length=200)),
                ("sentences_total", models.PositiveIntegerField()),
                ("sentences_done", models.PositiveIntegerField(default=0)),
                ("price_micros", models.BigIntegerField()),
                ("charged_micros", models.BigIntegerField(default=0)),
                ("saved_voices", models.JSONField(default=dict, help_text="Their ids by their names.")),
                ("error_code", models.CharField(blank=True, max_length=30)),
                ("error_message", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pace",
            fields=[
                ("id", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("real_seconds", models.FloatField(default=0)),
                ("usual_seconds", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Recording",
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
                (
                    "keep",
                    models.CharField(
                        choices=[
                            ("library", "kept in the library"),
                            ("link", "kept until its link expires"),
                            ("reply", "sent in the reply, and kept for a few minutes"),
                            ("preview", "kept as its voice's preview"),
                        ],
                        max_length=10,
                    ),
                ),
                ("voice_id", models.CharField(max_length=200)),
                ("voice_name", models.CharField(max_length=200)),
                ("fidelity", models.CharField(default="built_in", max_length=10)),
                ("engine", models.CharField(max_length=100)),
                ("opening", models.CharField(max_length=256)),
                ("file", models.CharField(help_text="Its name in the storage.", max_length=100, unique=True)),
                (
                    "master",
                    models.CharField(
                        blank=True, help_text="A lossless copy of a lossy voiceover.", max_length=100
                    ),
                ),
                ("format", models.CharField(max_length=8)),
                ("size_bytes", models.BigIntegerField()),
                ("seconds", models.FloatField()),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("job", models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, to="speech.job")),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Script",
            fields=[
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="speech.job",
                    ),
                ),
                ("score", models.TextField(help_text="A speech.score.Score or Dictation as JSON.")),
                (
                    "result",
                    models.JSONField(
                        help_text="What a transcription heard, until its caller takes it.", null=True
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("unit", models.PositiveIntegerField()),
                ("part", models.PositiveIntegerField()),
                ("is_last", models.BooleanField()),
                ("pcm", models.BinaryField()),
                (
                    "words",
                    models.JSONField(
                        help_text="[start, end, start_seconds, end_seconds] in the spoken text."
                    ),
                ),
                (
                    "verdict",
                    models.JSONField(
                        help_text="If it was to be verified: a status, and what was heard.", null=True
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="speech.job"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Transcript",
            fields=[
                (
                    "recording",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="speech.recording",
                    ),
                ),
                ("text", models.TextField(help_text="The script as it was sent.")),
                (
                    "sentences",
                    models.JSONField(help_text="Each one's text, start and end, and its words with theirs."),
                ),
                ("verification", models.JSONField(null=True)),
                ("notes", models.JSONField(default=list)),
                (
                    "making",
                    models.JSONField(
                        default=dict, help_text="What a retake needs to know of how it was made."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "recording",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="speech.recording"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SearchText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("opening", models.TextField()),
                ("whole", models.TextField()),
                (
                    "recording",
                    models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to="speech.recording"),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "-created_at"], name="jobs_by_status"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["user", "-created_at", "charged_micros"], name="spending_by_time"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["-created_at"], name="newest_jobs"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                fields=("user", "request_id"), name="request_ids_are_per_user"
            ),
        ),
        migrations.AddConstraint(
            model_name="piece",
            constraint=models.UniqueConstraint(fields=("job", "unit", "part"), name="a_piece_is_stored_once"),
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(
                fields=["user", "keep", "-created_at", "-id"], name="speech_reco_user_id_69c7ff_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(
                fields=["user", "keep", "voice_id", "-created_at", "-id"],
                name="speech_reco_user_id_bafc3f_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(fields=["keep", "expires_at", "size_bytes"], name="space_by_expiry"),
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(fields=["-created_at"], name="newest_recordings"),
        ),
        migrations.AddIndex(
            model_name="recording",
            index=models.Index(
                condition=models.Q(("keep", "preview")), fields=["voice_id"], name="previews_by_voice"
            ),
        ),
    ]
