"""The `osteoshape` command."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from osteoshape import __version__
from osteoshape.cli.console import messages, results
from osteoshape.cli.demo import demo
from osteoshape.cli.prior import prior
from osteoshape.cli.rig import calibrate, convert_calibration, undistort
from osteoshape.cli.shapes.components import components
from osteoshape.cli.shapes.landmarks import landmarks
from osteoshape.cli.shapes.model import model
from osteoshape.cli.shapes.project import project
from osteoshape.cli.signals import exiting_on_signals
from osteoshape.cli.tracking.batch import batch
from osteoshape.cli.tracking.compare import compare
from osteoshape.cli.tracking.exchange import export, import_
from osteoshape.cli.tracking.kinematics import kinematics
from osteoshape.cli.tracking.review import review
from osteoshape.cli.tracking.track import track
from osteoshape.cli.tracking.video import video
from osteoshape.cores import keep_blas_to_one_thread
from osteoshape.errors import InputError, memory_message
from osteoshape.io.files.reading import guarding_inputs
from osteoshape.notices import show_notices

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo)
app.command()(track)
app.command()(batch)
app.command()(review)
app.command()(kinematics)
app.command()(compare)
app.command()(video)
app.command()(convert_calibration)
app.command()(undistort)
app.command()(calibrate)
app.command()(export)
app.command("import")(import_)
app.command()(components)
app.command()(project)
app.command()(model)
app.command()(landmarks)
app.add_typer(prior, name="prior")


def _print_version(wanted: bool) -> None:
    if wanted:
        results.print(f"osteoshape {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Segment bones, describe how their shapes vary, and track them through fluoroscopy."""
    context.with_resource(guarding_inputs())


def main() -> None:
    atexit.register(gc.freeze)  # Sweeping the libraries' objects at exit is slow, and of no use.
    gc.set_threshold(10_000)  # Nor need they be swept hundreds of times while they are imported.
    keep_blas_to_one_thread()
    show_notices(messages.print)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may not fit its encoding.
    try:
        with exiting_on_signals():
            app(prog_name="osteoshape")
    except Exception as error:
        if not (no_memory := memory_message(error)) and not isinstance(error, InputError | OSError):
            raise
        messages.print(f"Error: {no_memory or error}")
        sys.exit(1)
