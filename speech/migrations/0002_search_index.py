from django.db import migrations

SQLITE_INDEX = [
    # The text is already case-folded, by rules that SQLite does not have.
    """CREATE VIRTUAL TABLE speech_trigrams USING fts5(
        opening, whole, content=speech_searchtext, content_rowid=id, tokenize='trigram case_sensitive 1')""",
    "CREATE VIRTUAL TABLE speech_trigram_places USING fts5vocab(speech_trigrams, instance)",
    """CREATE TRIGGER speech_trigrams_insert AFTER INSERT ON speech_searchtext BEGIN
        INSERT INTO speech_trigrams(rowid, opening, whole) VALUES (new.id, new.opening, new.whole);
    END""",
    """CREATE TRIGGER speech_trigrams_delete AFTER DELETE ON speech_searchtext BEGIN
        INSERT INTO speech_trigrams(speech_trigrams, rowid, opening, whole)
        VALUES ('delete', old.id, old.opening, old.whole);
    END""",
]


def add_index(apps, schema_editor):
    if schema_editor.connection.vendor == "sqlite":
        for statement in SQLITE_INDEX:
            schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("speech", "0001_initial")]
    operations = [migrations.RunPython(add_index)]
