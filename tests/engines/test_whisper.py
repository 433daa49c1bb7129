import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from engines.base import Cancelled, Unavailable, Unsupported, Utterance
from engines.resident import Resident
from engines.whisper import sound
from engines.whisper.files import SETTINGS, TOKENIZER, WEIGHTS, WhisperFiles
from engines.whisper.network import WINDOW_FRAMES, Network
from engines.whisper.recognizer import MOST_SECONDS, Recognizer, Transcription
from engines.whisper.vocabulary import Vocabulary, word_spans
from tests.engines.kokoro_files import ensure_kokoro
from tests.engines.piper_voices import chunks
from tests.engines.whisper_model import real_files, real_recognizer
from tests.listener import words
from tests.references.recordings import FORMATS, SENTENCE, encode, silence, speech, tone
from voices.references.decoding import RATE, decode

LONG = [
    "The morning train was late again, so we waited in the little shop beside the station.",
    "A woman with a green umbrella told us about the winter when the river froze.",
    "People walked across it to visit their friends, and somebody even built a fire on the ice.",
    "We did not believe a word of it until she showed us the photograph.",
    "By then the train had come and gone, and neither of us cared very much.",
    "We ordered another pot of tea and asked her what happened in the spring.",
]


def transcribe(samples, **options):
    return real_recognizer().transcribe(samples, RATE, threads=1, **options)


def test_the_network_gives_the_scores_of_transformers_whisper():
    from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

    folder = real_files().folder.path
    heads = {"encoder_attention_heads": 8, "decoder_attention_heads": 8}
    widths = {"d_model": 512, "encoder_ffn_dim": 2048, "decoder_ffn_dim": 2048}
    config = WhisperConfig(encoder_layers=6, decoder_layers=6, **heads, **widths)
    theirs = WhisperForConditionalGeneration.from_pretrained(folder, config=config)
    vocabulary, samples = Vocabulary(folder), sound.resampled(speech(), RATE)
    tokens = vocabulary.prompt("en") + vocabulary.encode(SENTENCE)[0]
    features = WhisperFeatureExtractor()(samples, sampling_rate=16000, return_tensors="pt").input_features
    with torch.inference_mode():
        expected = theirs(features, decoder_input_ids=torch.tensor([tokens])).logits[0]
        ours = Network(folder / WEIGHTS, vocabulary.alignment_heads, "cpu")
        whole = ours.listen(features[0])
        states = torch.cat([ours.read(whole, part) for part in (tokens[:5], tokens[5:6], tokens[6:])])
        short = ours.read(ours.listen(sound.spectrogram(samples, len(samples) // 320 + 25)), tokens)
        torch.testing.assert_close(ours.scores(states), expected, atol=2e-3, rtol=0)
        # Without its 30 seconds of padding, it still gives each word about the same chance.
        chances = [
            scores.softmax(1)[range(3, len(tokens) - 2), tokens[4:-1]]
            for scores in (ours.scores(short), expected)
        ]
    torch.testing.assert_close(*chances, atol=0.15, rtol=0)
    level = features[0].min() - sound.SILENCE
    torch.testing.assert_close(
        sound.spectrogram(samples, WINDOW_FRAMES) + level, features[0], atol=1e-3, rtol=0
    )


@pytest.mark.parametrize("extension", FORMATS)
def test_every_format_gives_the_same_transcript(extension):
    clip = decode(encode(speech(), extension), max_seconds=30, truncate=False)
    assert transcribe(clip.samples) == Transcription(SENTENCE, "en")


def test_a_very_quiet_recording_is_heard():
    assert transcribe(speech() / 100).text == SENTENCE


def test_the_language_is_detected():
    catalog, text = ensure_kokoro(), "La casa de mi madre es muy grande."
    utterance = Utterance(text, catalog.select(mode="custom", voice="ef_dora").id, "es", 0, "ef_dora")
    (chunk,) = catalog.runtime(1, Resident(2**31)).speak(
        utterance, threads=lambda: 1, cancelled=lambda: False
    )
    heard = real_recognizer().transcribe(chunk.samples, chunk.sample_rate, threads=1)
    assert (words(heard.text), heard.language) == (words(text), "es")


def noises():
    seconds = np.arange(3 * RATE) / RATE
    hiss = np.random.default_rng(0).normal(0, 0.1, len(seconds))
    return {
        "nothing": silence(0),
        "one sample": hiss[:1],
        "silence": silence(40),
        "hum": tone(3, 50),
        "hiss": hiss,
        "wind": hiss * (1 + np.sin(4 * seconds)),
        "beeps": tone(3, 880) * (seconds % 1 < 0.3),
        "clicks": hiss * np.exp(-80 * (seconds % 0.5)),
        "a bang": hiss * np.exp(-9 * seconds),
    }


@pytest.mark.parametrize("name", noises())
def test_no_words_are_invented(name):
    assert transcribe(noises()[name].astype(np.float32)) == Transcription("", "")


@pytest.fixture(scope="module")
def long_take():
    """More than one window, with Piper's own word starts."""
    parts, starts = [], []
    for sentence in LONG:
        (chunk,) = chunks(sentence)
        starts += [sum(map(len, parts)) / chunk.sample_rate + word.start_seconds for word in chunk.words]
        parts.append(np.pad(chunk.samples, (0, chunk.sample_rate)))
    samples = np.concatenate(parts)
    assert len(samples) > 30 * chunk.sample_rate
    return samples, chunk.sample_rate, starts


def test_a_long_recording_loses_nothing_between_windows(long_take):
    samples, rate, _ = long_take
    assert words(real_recognizer().transcribe(samples, rate, threads=1).text) == words(" ".join(LONG))


def test_alignment_finds_the_times_that_piper_gave_its_words(long_take):
    (samples, rate, starts), text = long_take, " ".join(LONG)
    aligned = real_recognizer().align(samples, rate, text, "en", threads=1)
    assert [text[word.start : word.end] for word in aligned] == text.split()
    errors = np.abs([word.start_seconds for word in aligned] - np.array(starts))
    assert np.median(errors) < 0.08
    assert errors.max() < 0.5


@pytest.mark.parametrize(
    "text", ["", " <|en|>  $45 — 🙂 naïve\n", "你好，世界。", "far too many words " * 150]
)
def test_any_text_is_aligned_in_order_and_within_the_audio(text):
    aligned = real_recognizer().align(speech(), RATE, text, "en", threads=1)
    assert [(word.start, word.end) for word in aligned] == word_spans(text)
    starts = [word.start_seconds for word in aligned]
    assert starts == sorted(starts)
    assert all(0 <= word.start_seconds <= word.end_seconds <= len(speech()) / RATE for word in aligned)


def test_silence_and_unknown_languages_get_no_times():
    assert real_recognizer().align(silence(2), RATE, SENTENCE, "en", threads=1) == ()
    assert real_recognizer().align(speech(), RATE, SENTENCE, "ku", threads=1) == ()


def test_calls_side_by_side_do_not_disturb_each_other():
    texts = [SENTENCE, LONG[3]]
    with ThreadPoolExecutor(2) as pool:
        assert [heard.text for heard in pool.map(transcribe, [speech(text) for text in texts])] == texts


def test_transcription_can_be_cancelled():
    with pytest.raises(Cancelled):
        transcribe(speech(), cancelled=lambda: True)


def test_refusals_name_their_cause(tmp_path):
    with pytest.raises(Unsupported, match="over 10 minutes"):
        transcribe(silence(MOST_SECONDS + 1))
    with pytest.raises(Unsupported, match="'ku'"):
        transcribe(speech(), language="ku")
    with pytest.raises(Unavailable, match="import_model whisper"):
        Recognizer(WhisperFiles(tmp_path), Resident(0)).transcribe(speech(), RATE, threads=1)


def test_files_are_imported_only_if_all_are_whole(tmp_path):
    files = WhisperFiles(tmp_path / "models")
    for name in (SETTINGS, TOKENIZER):
        shutil.copy(real_files().folder.path / name, tmp_path)
    (tmp_path / WEIGHTS).write_bytes(b"half a download")
    with pytest.raises(Unavailable, match=f"{WEIGHTS} is damaged"):
        files.import_folder(tmp_path)
    assert not files.folder.has([SETTINGS])
    (tmp_path / WEIGHTS).unlink()
    assert files.import_folder(tmp_path) == [SETTINGS, TOKENIZER]
    assert files.folder.has([SETTINGS, TOKENIZER])
    assert not files.is_ready()
