"""The command line. Each command imports its work only when it runs, so that help is instant."""

import os
import sys

import typer

from crc3d.cli.check import check
from crc3d.cli.data import data
from crc3d.cli.enroll import enroll
from crc3d.cli.identify import identify
from crc3d.cli.people import people
from crc3d.cli.remove import remove
from crc3d.cli.render import render
from crc3d.cli.report import report
from crc3d.cli.reproduce import reproduce
from crc3d.cli.run import run
from crc3d.errors import Crc3dError, UsageError

app = typer.Typer(
    help="Pose-invariant face classification. Try: crc3d run ORL theta=2",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (run, reproduce, check, report, render, data, enroll, identify, people, remove):
    app.command()(command)


def main() -> None:
    """Exit with 0 when done, 1 on a failure and 2 on a wrong call."""
    # NumPy and SciPy each have an OpenBLAS, whose idle threads would spin on the other's cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        app(prog_name="crc3d")
    except (Crc3dError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
