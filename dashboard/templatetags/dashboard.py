import json
import zlib
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import capfirst
from django.utils.timesince import timesince

from accounts.money import to_micros, usd
from speech.directory import ListedVoice
from speech.models import Job, Keep
from speech.previews import too_big_to_preview
from speech.script import languages
from system.commands import command_line

register = template.Library()
register.simple_tag(command_line)

_HUES = 12
_FIRST_TABS = ["System", "User", "Job", "Recording", "VoiceProfile"]


@register.simple_tag
def icon(name: str) -> SafeString:
    """One of dashboard/parts/icons.html."""
    return format_html('<svg class="icon" aria-hidden="true"><use href="#icon-{}"/></svg>', name)


@register.filter
def dollars(amount: int | str) -> str:
    """Micro-dollars or a decimal string, with cents and as many more places as it needs."""
    micros = to_micros(amount) if isinstance(amount, str) else amount
    whole, _, fraction = usd(abs(micros)).partition(".")
    return f"{'−' if micros < 0 else ''}${int(whole):,}.{fraction.rstrip('0'):0<2}"


@register.filter
def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


@register.filter
def hue(voice_id: str) -> str:
    """The class that gives a voice the same colours on every page."""
    return f"hue-{zlib.crc32(voice_id.encode()) % _HUES}"


@register.filter
def can_preview(voice: ListedVoice) -> bool:
    return not too_big_to_preview(voice.engine, is_ready=voice.status == "ready")


@register.filter
def language_name(code: str) -> str:
    return languages.language_name(code)


@register.filter
def region(dialect: str, language: str) -> str:
    return dialect.removeprefix(f"{language}-")


@register.filter
def in_words(label: str) -> str:
    return label.replace("_", " ").capitalize()


@register.filter
def ago(moment: datetime) -> str:
    if timezone.now() - moment < timedelta(minutes=1):
        return "just now"
    return f"{timesince(moment, depth=1)} ago"


@register.filter
def purpose(job: Job) -> str:
    if job.keep == Keep.LIBRARY:
        return "Voiceover, since deleted" if job.status == Job.Status.COMPLETED else "Voiceover"
    return "Speech, not kept" if job.kind == Job.Kind.SPEECH else capfirst(job.get_kind_display())


@register.filter
def as_json(value: object) -> str:
    """For an attribute: the template escapes it like any other text."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@register.filter
def admin_tabs(apps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The admin's pages, the most used first."""
    pages = {model["object_name"]: model for app in apps for model in app["models"]}
    return [pages[name] for name in dict.fromkeys([*_FIRST_TABS, *pages]) if name in pages]
