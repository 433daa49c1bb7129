"""Recordings and voices, written straight to the database."""

from dataclasses import replace
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from speech.library import search_text
from speech.models import Job, Keep, Recording, SearchText, Transcript
from system.tokens import new_id
from tests.server import PIPER_VOICE
from voices import making, profiles

_BATCH = 5000


def fill(user, count, *, newest=None, apart=timedelta(minutes=5), text="Chapter {} begins at dawn.".format):
    """`count` finished voiceovers with no audio, going back in time, numbered from 0. Returns the newest."""
    newest = newest or timezone.now()
    for end in range(count, 0, -_BATCH):
        ages = reversed(range(max(end - _BATCH, 0), end))
        recordings = [_recording(user, text(age), newest - age * apart) for age in ages]
        jobs = Job.objects.bulk_create(recording.job for recording in recordings)
        # Saving stamps a job with the present.
        Job.objects.filter(pk__in=[job.pk for job in jobs]).update(created_at=F("started_at"))
        Recording.objects.bulk_create(recordings)
        Transcript.objects.bulk_create(
            Transcript(
                recording=each,
                text=each.opening,
                sentences=[{"text": each.opening, "start": 0, "end": 2, "words": []}],
            )
            for each in recordings
        )
        SearchText.objects.bulk_create(search_text(each, each.opening) for each in recordings)
    return recordings[-1]


def _recording(user, text, when):
    job = Job(
        user=user,
        request_id=new_id(),
        keep=Keep.LIBRARY,
        engines="piper",
        status=Job.Status.COMPLETED,
        sentences_total=1,
        sentences_done=1,
        price_micros=400,
        charged_micros=400,
        heartbeat_at=when,
        started_at=when,
        finished_at=when + timedelta(seconds=0.25),
    )
    return Recording(
        job=job,
        user=user,
        keep=Keep.LIBRARY,
        voice_id=PIPER_VOICE,
        voice_name="Ljspeech",
        engine="piper",
        opening=text[:256],
        file=f"recordings/{job.id}.wav",
        format="wav",
        size_bytes=96_044,
        seconds=2,
        created_at=when,
    )


def saved_voice(user, name):
    """A designed voice, with no preview yet."""
    designed = making.designed(user, "kokoro", "en", f"An old man, whispering. {name}", 1, "")
    voice = profiles.to_save(user, replace(designed, tags=("favourite", name[:32])), name, replacing=False)
    profiles.save(voice, user.pk, "")
    return profiles.owned(user, voice.id)
