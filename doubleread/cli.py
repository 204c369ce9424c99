"""The `doubleread` command: Django's management commands, with a help page that lists only ours."""

import gc
import os
import sys

OWN_APPS = {"doubleread", "workspace", "rubrics", "labeling", "exports"}


def main() -> None:
    try:
        _run()
    except KeyboardInterrupt:  # during start-up; a command that is running reports its own
        _fail("Interrupted.", status=130)


def _run() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "doubleread.settings")
    # What start-up creates lives as long as the process, so looking through it for garbage is wasted time.
    gc.disable()
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands, load_command_class

    from workspace.db.install import RELEASE
    from workspace.terminal.streams import accept_any_text, until_closed

    accept_any_text()
    arguments = sys.argv[1:]
    if arguments in (["--version"], ["version"]):
        print(f"doubleread {RELEASE}")
        return
    try:
        django.setup()
    except ImproperlyConfigured as error:
        _fail(str(error))
    if arguments and (app := get_commands().get(arguments[0])):
        load_command_class(app, arguments[0])
    gc.freeze()
    # A batch of rows is thousands of objects with no cycles. By default they are looked through after every 700.
    gc.set_threshold(10_000)
    gc.enable()
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        with until_closed(sys.stdout):
            print(_overview())
    elif arguments[0] not in {"help", *get_commands()}:
        _fail(f"There is no command {arguments[0]!r}. Run `doubleread --help` for the list.")
    else:
        execute_from_command_line(["doubleread", *arguments])


def _overview() -> str:
    from django.core.management import get_commands, load_command_class

    own = sorted((name, app) for name, app in get_commands().items() if app in OWN_APPS)
    rows = [f"  {name:<11} {load_command_class(app, name).help.splitlines()[0]}" for name, app in own]
    return "\n".join(["usage: doubleread COMMAND [options]", "", *rows, "", "`doubleread COMMAND --help` says more."])


def _fail(message: str, status: int = 2) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
