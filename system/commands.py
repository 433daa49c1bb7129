"""How an operator types a command, for messages that tell them to run one."""

from django.conf import settings


def command_line(arguments: str) -> str:
    is_checkout = (settings.BASE_DIR / "manage.py").exists()
    return f"{'./run manage' if is_checkout else 'voicebooth'} {arguments}"
