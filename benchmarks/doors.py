"""Each feature through each door, on small and large inputs.

python -m benchmarks.doors [PART ...]
"""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from xml.sax.saxutils import escape

import psutil

from benchmarks.kokoro_texts import prose
from benchmarks.serving import KOKORO_VOICE, VOICES, Doors, in_turns, report, run_parts, timed
from benchmarks.takes import engine_of
from engines.base import Utterance
from speech.audio.formats import FORMATS
from speech.script.plan import plan
from system.tokens import new_id
from tests.server import PIPER_VOICE, Server

SIZES = {"sentence": (1, 7), "paragraph": (600, 7), "3,000 characters": (3000, 3)}  # characters and rounds
MOST_ADDED = 0.1


def alone(engine: str, voice: str, text: str) -> Callable[[], object]:
    """The engine in this process, on every core, with the script already read."""
    catalog, runtime = engine_of(engine.lower(), psutil.cpu_count())
    model = catalog.select(mode="custom", voice=voice).id
    spoken = sorted((sentence.spoken for sentence in plan(text).sentences), key=len, reverse=True)
    pool, threads = ThreadPoolExecutor(runtime.lanes), 1 if spoken[1:] else runtime.lanes

    def say(words: str) -> None:
        list(
            runtime.speak(
                Utterance(words, model, "en", 0, voice), threads=lambda: threads, cancelled=lambda: False
            )
        )

    say(spoken[-1])
    return lambda: list(pool.map(say, spoken))


def speech(doors: Doors) -> Iterator[bool]:
    ways = {"REST": doors.rest, "OpenAI": doors.openai, "talk_simple": doors.talk}
    ways |= {"generate_voiceover": doors.voiceover, "dashboard": doors.studio, "say": doors.say}
    for engine, voice in VOICES.items():
        for size, (characters, rounds) in SIZES.items():
            text = prose(characters, 21)
            runs = [timed(alone(engine, voice, text)), *(timed(way, text, voice) for way in ways.values())]
            own, *through = in_turns(runs, rounds)
            print(f"{engine}, {size}: {own:.2f} s alone")
            for name, seconds in zip(ways, through, strict=True):
                added = seconds / own - 1
                yield report(
                    f"  {name:20}{seconds:6.2f} s {added:+5.0%}", size != "paragraph" or added <= MOST_ADDED
                )


def formats(doors: Doors) -> None:
    text = prose(600, 12)
    options = {name: {"output_format": name} for name in FORMATS} | {"loudness": {"normalize_loudness": True}}
    runs = {name: timed(doors.rest, text, PIPER_VOICE, **fields) for name, fields in options.items()}
    seconds = dict(zip(runs, in_turns(list(runs.values()), 5), strict=True))
    print(
        "A paragraph on Piper, against WAV:",
        *(f"{n} {s / seconds['wav'] - 1:+.0%};" for n, s in seconds.items()),
    )


def show(name: str, rounds: int, **runs: Callable[[], float]) -> None:
    medians = zip(runs, in_turns(list(runs.values()), rounds), strict=True)
    print(f"{name:36}", *(f"{door} {seconds * 1000:.0f} ms;" for door, seconds in medians), flush=True)


def streams(doors: Doors) -> None:
    text = prose(600, 26)
    for engine, voice in VOICES.items():
        show(
            f"First audio on {engine}",
            5,
            REST=partial(doors.first_audio, text, voice),
            OpenAI=partial(doors.first_audio, text, voice, openai=True),
            dashboard=partial(doors.first_audio_in_studio, text, voice),
        )


def markup(doors: Doors) -> None:
    text = f'<speak><prosody pitch="+2st">{escape(prose(600, 27))}</prosody><break time="1s"/></speak>'
    order = {"text": text, "voice_id": KOKORO_VOICE, "input_type": "ssml"}
    show(
        "A paragraph of SSML with pitch",
        3,
        plain_REST=timed(doors.rest, prose(600, 27), KOKORO_VOICE),
        MCP=timed(doors.receipt, "generate_voiceover", **order),
        REST=timed(doors.rest, text, KOKORO_VOICE, input_type="ssml"),
        dashboard=timed(doors.posted, doors.browser, "/api/voiceovers", **order),
        say=timed(doors.say, text, KOKORO_VOICE, "--input-type", "ssml"),
    )


def retakes(doors: Doors) -> None:
    for characters in (600, 10_000):
        first = doors.receipt("generate_voiceover", text=prose(characters, 28), voice_id=KOKORO_VOICE)
        id = first["voiceover"]["id"]
        again = partial(doors.posted, path=f"/api/voiceovers/{id}/retakes", sentences=[1])
        show(
            f"Retake in {characters:,} characters",
            3,
            MCP=timed(doors.receipt, "retake_voiceover", id=id, sentences=[1]),
            REST=timed(again, doors.http),
            dashboard=timed(again, doors.browser),
        )


def cloning(doors: Doors) -> None:
    """Each door gets a recording of its own, since a likeness is made only once."""

    def order() -> dict[str, str]:
        audio = doors.rest(prose(300, 29), "bm_george")
        uploaded = doors.http.post("/api/references", files={"file": ("speaker", audio)}).json()
        return {"reference_id": uploaded["reference_id"], "name": new_id()}

    show(
        "A likeness",
        1,
        MCP=timed(doors.receipt, "clone_voice", **order()),
        REST=timed(doors.posted, doors.http, "/api/clones", **order()),
        dashboard=timed(doors.posted, doors.browser, "/api/clones", **order()),
    )


def free_calls(doors: Doors) -> None:
    def post(client, path: str, **options) -> None:
        client.post(path, **options).raise_for_status()

    for characters in (600, 200_000):
        body = {"voice_id": KOKORO_VOICE, "text": prose(characters, 13)[:characters]}
        show(
            f"Estimate of {characters:,} characters",
            5,
            MCP=timed(doors.tool, "estimate_voiceover", **body),
            REST=timed(post, doors.http, "/api/estimates", json=body),
            dashboard=timed(post, doors.browser, "/api/estimates", json=body),
        )
    show(
        "Search of the voices",
        9,
        MCP=timed(doors.tool, "list_voices", search="british female"),
        REST=timed(doors.download, "/api/voices?search=british+female"),
        dashboard=timed(doors.browser.get, "/dashboard/voices?search=british+female"),
    )
    for characters in (150, 4500):
        take = doors.receipt("generate_voiceover", voice_id=PIPER_VOICE, text=prose(characters, 14))[
            "voiceover"
        ]
        audio, length = doors.download(take["audio"]["url"]), f"{take['seconds']:.0f} s"
        show(
            f"Download of {length}",
            3,
            link=timed(doors.download, take["audio"]["url"]),
            captions=timed(doors.download, take["captions"]["srt"]),
            as_mp3=timed(doors.download, f"/api/voiceovers/{take['id']}/audio?format=mp3"),
        )
        small = (
            doors.download(f"/api/voiceovers/{take['id']}/audio?format=mp3") if len(audio) > 2**24 else audio
        )
        transcribe = partial(post, doors.http, "/v1/audio/transcriptions", files={"file": ("speech", small)})
        show(f"Transcription of {length}", 3 if characters < 1000 else 1, OpenAI=timed(transcribe))


def start_up(_: Doors) -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        for name in ("on an empty data folder", "again"):
            print(f"Start-up {name}, to a warm voice: {timed(server.start)():.1f} s")
            server.stop()
        print(f"say with no server: {timed(server.manage, 'say', prose(1, 15), '-o', 'said.wav')():.1f} s")


if __name__ == "__main__":
    run_parts(__doc__, speech, formats, streams, markup, retakes, cloning, free_calls, start_up)
