"""The root command, and the mapping from exceptions to exit statuses."""

import glob
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click
from click.core import ParameterSource

from elfie.errors import ElfieError
from elfie.media.redaction import get_scheme, is_schemeless_address, redact_address, redact_secrets
from elfie_app.cli import cameras, demo, enroll, evaluate, history, identify, models, people, scan, train
from elfie_app.cli.options import gallery_option, models_option, window_engine_option
from elfie_app.cli.output import EXIT_FAILURE, EXIT_INTERRUPTED, print_diagnostic
from elfie_app.cli.signals import handle_interrupts

COMMANDS = (
    cameras.cameras,
    demo.demo,
    enroll.enroll,
    evaluate.evaluate,
    history.history,
    identify.identify,
    models.models,
    people.people,
    scan.scan,
    train.train,
)


@click.group(
    commands=COMMANDS,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100, "show_default": True},
)
@click.option("--source", metavar="SOURCE", help="A camera's number or name, a video, a folder of frames or a URL.")
@gallery_option
@window_engine_option
@models_option
@click.version_option(package_name="elfie", message="elfie %(version)s")
@click.pass_context
def elfie(
    context: click.Context, /, source: str | None, gallery: Path | None, engine: str | None, models: Path | None
) -> int:
    """Enroll people from a few photos and name them in live video. With no command, open the window."""
    if context.invoked_subcommand is None:
        from elfie_app.window.launch import run

        return run(source=source, gallery=gallery, engine=engine, models=models)
    for option in context.params:
        if context.get_parameter_source(option) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"Options such as --{option} go after the command's name.")
    return 0


def expand_wildcards(arguments: Sequence[str]) -> list[str]:
    """Expand ~ and wildcards, which Windows shells pass on literally. A pattern that matches no file is unchanged."""
    expanded = []
    for argument in arguments:
        pattern = os.path.expanduser(argument)  # noqa: PTH111 - `Path` would normalize a URL
        is_literal = get_scheme(argument) or os.path.lexists(pattern)
        expanded += [pattern] if is_literal else sorted(glob.glob(pattern, recursive=True)) or [pattern]  # noqa: PTH207
    return expanded


def _redact_arguments(message: str, arguments: Sequence[str]) -> str:
    """Redact each argument that is an address. Unlike a search of `message`, this knows where the address ends."""
    for argument in arguments:
        if get_scheme(argument) or is_schemeless_address(argument):
            message = message.replace(argument, redact_address(argument))
    return message


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status. A command returns its own status, or None for success."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with handle_interrupts():
            if sys.platform == "win32":
                arguments = expand_wildcards(arguments)
            # Given a list, click does not apply its own Windows expansion, which alters $ and % in passwords.
            return int(elfie.main(arguments, prog_name="elfie", standalone_mode=False) or 0)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "elfie"
        print_diagnostic(f"{_redact_arguments(error.format_message(), arguments)} See '{command} --help'.")
        return error.exit_code
    except click.Abort, KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except ElfieError as error:
        print_diagnostic(str(error))
    except OSError as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            return EXIT_INTERRUPTED  # the terminal has closed, so nothing can be printed
        print_diagnostic(f"{error.filename or 'output'}: {error.strerror or error}")
    except MemoryError:
        print_diagnostic("there is not enough memory")
    except Exception:
        import traceback  # imported late, so that `--help` stays fast

        # An unexpected error. Its traceback may contain a stream URL.
        sys.stderr.write(redact_secrets(traceback.format_exc()))
    return EXIT_FAILURE
