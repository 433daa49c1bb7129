"""A voice's preview is a recording of it saying a sample. It is never the reference."""

from django.db.models import QuerySet

from speech.models import Keep, Recording

_SAMPLES = {
    "ar": "صباح الخير. هكذا يبدو صوتي عندما أقرأ لك قصة قصيرة.",
    "de": "Guten Morgen. So klinge ich, wenn ich dir eine kurze Geschichte vorlese.",
    "en": "Good morning. This is how I sound when I read you a short story.",
    "es": "Buenos días. Así sueno cuando te leo un cuento corto.",
    "fr": "Bonjour. Voici ma voix quand je vous lis une courte histoire.",
    "hi": "नमस्ते। कहानी पढ़ते समय मेरी आवाज़ ऐसी सुनाई देती है।",
    "it": "Buongiorno. Questa è la mia voce quando ti leggo una breve storia.",
    "ja": "おはようございます。短い物語を読むときの私の声です。",
    "ko": "안녕하세요. 짧은 이야기를 읽을 때 제 목소리입니다.",
    "nl": "Goedemorgen. Zo klink ik als ik je een kort verhaal voorlees.",
    "pt": "Bom dia. Esta é a minha voz quando leio uma história curta.",
    "ru": "Доброе утро. Так звучит мой голос, когда я читаю короткий рассказ.",
    "zh": "早上好。这就是我朗读小故事时的声音。",
}


def sample_text(language: str) -> str:
    """Any other language's voice counts aloud."""
    return _SAMPLES.get(language, "1, 2, 3, 4, 5, 6, 7, 8, 9, 10.")


def too_big_to_preview(engine: str, *, is_ready: bool) -> bool:
    """Qwen's models take gigabytes, which is too much to fetch for a preview."""
    return engine == "qwen" and not is_ready


def previews_of(voice_id: str) -> QuerySet[Recording]:
    return Recording.objects.filter(keep=Keep.PREVIEW, voice_id=voice_id)
