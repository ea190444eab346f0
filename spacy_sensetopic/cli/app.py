"""Registers the commands, and turns their failures into messages and exit codes."""

import functools
import inspect
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any

import typer

from gensim_ext.storage.scratch import clear_abandoned

from .failures import describe
from .options import expand_groups
from .output import note

# Each command is the function of that name, in the module beside it.
COMMANDS = {
    "inspect": "inputs",
    "train": "training",
    "update": "training",
    "themes": "themes",
    "topics": "topics",
    "senses": "senses",
    "search": "lookup",
    "concordance": "lookup",
    "collocations": "lookup",
    "frequencies": "lookup",
    "edit": "edit",
    "code": "code",
    "contrast": "contrast",
    "report": "exports",
    "coherence": "topics",
    "compare": "topics",
    "annotate": "annotate",
    "vectors": "exports",
    "prepare": "inputs",
    "evaluate": "evaluate",
    "datasets": "evaluate",
}
_HELP = """Learn topics and word senses from your own unlabelled text.

\b
Examples:
  sensetopic inspect reviews.xlsx
  sensetopic train reviews.xlsx --output model
  sensetopic themes model
  sensetopic topics model
  sensetopic senses model battery
  sensetopic report model --output report.html
  sensetopic annotate model reviews.xlsx --output topics.csv

Exit codes: 0 done, 1 failed, 2 wrong usage, 130 interrupted.
"""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(help=_HELP, invoke_without_command=True)(_root)
    first = (sys.argv[1:] if arguments is None else arguments)[:1]
    # Building a command's flags takes time, so only the one that is asked for is built.
    for name in [name for name in first if name in COMMANDS] or COMMANDS:
        command = getattr(import_module(f"{__package__}.{COMMANDS[name]}"), name)
        # The bare \b keeps the examples' lines from being joined into a paragraph.
        text = inspect.cleandoc(command.__doc__).replace("\nExamples:\n", "\n\b\nExamples:\n")
        summary = text.partition("\n")[0]
        app.command(name, help=text, short_help=summary)(_reporting(expand_groups(command)))
    app(arguments, prog_name="sensetopic")


def _root(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        from importlib import metadata

        print(f"spacy-sensetopic {metadata.version('spacy-sensetopic')}")
        raise typer.Exit


def _reporting(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            with _plain_messages(), _stop_on_sigterm():
                clear_abandoned()
                command(**arguments)
                sys.stdout.flush()
        except BrokenPipeError:
            raise typer.Exit(141) from None  # The reader, such as `head`, has what it wanted.
        except KeyboardInterrupt:
            note("Interrupted.")
            raise typer.Exit(130) from None
        except (typer.Exit, typer.Abort, typer.BadParameter):
            raise
        except Exception as error:
            if os.environ.get("SENSETOPIC_DEBUG"):
                raise
            note(f"Error: {describe(error)}")
            raise typer.Exit(1) from None
        finally:
            try:
                sys.stdout.flush()
            except OSError:  # A closed pipe or a full disk. Python would complain again on exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    return run


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


@contextmanager
def _plain_messages() -> Iterator[None]:
    """Log records and warnings as plain lines on standard error, without source locations."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # A Windows pipe cannot encode most scripts.
            stream.reconfigure(errors="backslashreplace")
    handler = _Handler(logging.WARNING)
    loggers = [logging.getLogger(name) for name in ("spacy_sensetopic", "gensim_ext")]
    for logger in loggers:
        logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)


@contextmanager
def _stop_on_sigterm() -> Iterator[None]:
    """Leave through the `finally` blocks, so that no temporary file stays behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
