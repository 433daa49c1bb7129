from contextlib import suppress

from django.db import NotSupportedError, OperationalError, ProgrammingError, migrations, transaction

POSTGRESQL_INDEX = [
    "CREATE EXTENSION IF NOT EXISTS pg_trgm",
    "CREATE INDEX speech_opening_trigrams ON speech_searchtext USING gin (opening gin_trgm_ops)",
    "CREATE INDEX speech_whole_trigrams ON speech_searchtext USING gin (whole gin_trgm_ops)",
]


def add_index(apps, schema_editor):
    connection = schema_editor.connection
    if connection.vendor == "postgresql":
        # The extension may be missing or forbidden. Search works without it, and `doctor` reports the lack.
        with (
            suppress(NotSupportedError, OperationalError, ProgrammingError),
            transaction.atomic(connection.alias),
        ):
            for statement in POSTGRESQL_INDEX:
                schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("speech", "0003_recording_hours")]
    operations = [migrations.RunPython(add_index)]
