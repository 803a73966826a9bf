"""Running Python in a subprocess, optionally with restricted privileges."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
ELFIE_COMMAND = [sys.executable, "-c", "import sys; from elfie_app.cli import main; sys.exit(main())"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, signals or limits")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def build_python_command(code, *arguments):
    """Return the command that runs `code`, which may import from the tests."""
    return [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{textwrap.dedent(code)}", *arguments]


def drop_capabilities(command):
    if os.geteuid() != 0:
        return command
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and there is no setpriv to drop that")
    return ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *command]


def run_command(command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def get_command_output(command, **options):
    process = run_command(command, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout
