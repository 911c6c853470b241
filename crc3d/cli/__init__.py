"""The command line. Each command imports its work only when it runs, so that help is instant."""

import atexit
import codecs
import gc
import io
import os
import sys
import warnings
from typing import Annotated, Any

import typer

from crc3d.cli.check import check
from crc3d.cli.data import data
from crc3d.cli.enroll import enroll
from crc3d.cli.export import export
from crc3d.cli.identify import identify
from crc3d.cli.list import list_names
from crc3d.cli.people import people
from crc3d.cli.remove import remove
from crc3d.cli.render import render
from crc3d.cli.report import report
from crc3d.cli.reproduce import reproduce
from crc3d.cli.run import run
from crc3d.cli.verify import verify
from crc3d.errors import Crc3dError, Note, UsageError
from crc3d.runtime import GARBAGE_THRESHOLD

app = typer.Typer(
    help="Pose-invariant face classification. Try: crc3d run ORL theta=2",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_EXPERIMENTS = (run, reproduce, check, report, render, export, data)
for command in (*_EXPERIMENTS, enroll, identify, verify, people, remove):
    app.command()(command)
app.command("list")(list_names)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"crc3d {version('crc3d')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Exit with 0 when done, 1 on a failure and 2 on a wrong call."""
    # NumPy and SciPy each have an OpenBLAS, whose idle threads would spin on the other's cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # The libraries make a million objects as they load, which each collection would walk through.
    gc.set_threshold(GARBAGE_THRESHOLD)
    atexit.register(gc.freeze)
    codecs.register_error("crc3d", _spelled_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="crc3d")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            warnings.simplefilter("default", Note)
            app(prog_name="crc3d")
    except (Crc3dError, OSError, MemoryError) as error:
        print(f"Error: {str(error) or 'Out of memory.'}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)


def _show_warning(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
    print(f"{'Note' if category is Note else 'Warning'}: {message}", file=sys.stderr)


def _spelled_out(error: Any) -> tuple[str, int]:
    """For a character that the stream's encoding lacks."""
    letter = error.object[error.start]
    return {"θ": "theta", "±": "+-"}.get(letter, ascii(letter)[1:-1]), error.start + 1
