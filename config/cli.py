"""The `voicebooth` command."""

import os
import sys

from config.say.terminal import hand_to_server


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    # Plain HTTPS works through mirrors and proxies, and reports steady progress.
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # The database and the recordings are private to the account that runs the server.
    os.umask(0o077)
    if sys.argv[1:2] == ["say"]:
        hand_to_server(sys.argv[2:])
    _run_in_django()


def _run_in_django() -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    try:
        # Django would swallow a bad setting and report an unknown command instead.
        import config.settings  # noqa: F401
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    match sys.argv[1:]:
        case ["--version" | "version"]:
            from system.build import VERSION

            print(VERSION)
        case [] | ["help" | "--help" | "-h"]:
            _list_commands()
        case arguments:
            execute_from_command_line(["voicebooth", *arguments])


def _list_commands() -> None:
    """Ours alone. Django's own still run, but some of them, such as `flush`, are no use to an operator."""
    import django
    from django.core.management import get_commands, load_command_class

    from system.commands import command_line

    django.setup()
    print(f"Usage: {command_line('COMMAND')}. Add --help for a command's options.\n")
    for name, app in sorted(get_commands().items()):
        if app == "config" and name != "web":  # which only `serve` can start
            print(f"  {name:15}{load_command_class(app, name).help}")
