"""Set Elfie up in .venv, if that has not been done, and run it.

python3 run.py                      open the window
python3 run.py COMMAND ...          any `elfie` command, such as `demo`
python3 run.py test [ARGUMENT ...]  run the tests; the arguments go to pytest
"""

import hashlib
import importlib.util
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV_DIRECTORY = ROOT / ".venv"
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
IS_WINDOWS = sys.platform == "win32"


def get_executable(name: str) -> Path:
    return VENV_DIRECTORY / "Scripts" / f"{name}.exe" if IS_WINDOWS else VENV_DIRECTORY / "bin" / name


def describe_unsupported_platform() -> str:
    """Return why some dependency has no build for this platform, or "" if they all have one."""
    machine = platform.machine().lower()
    if sys.platform == "darwin":
        if machine != "arm64":
            return "Elfie's libraries have no builds for Intel Macs, or for an Intel Python under Rosetta."
        name, version, min_version = "macOS", platform.mac_ver()[0], (15, 0)
    elif sys.platform == "linux":
        name, version = platform.libc_ver()
        min_version = (2, 39) if machine == "aarch64" else (2, 34)
        if name != "glibc" or machine not in ("x86_64", "aarch64"):
            return "On Linux, Elfie's libraries have builds only for x86-64 and ARM64, with glibc."
    else:
        return ""
    if tuple(int(part) for part in f"{version}.0".split(".")[:2]) < min_version:
        return (
            f"Elfie's libraries need {name} {min_version[0]}.{min_version[1]} or later, and this system has {version}."
        )
    return ""


def run_step(command: list[str]) -> bool:
    """Return whether `command` exists and succeeds. Its output goes to stderr, since stdout is for Elfie's results."""
    return bool(shutil.which(command[0])) and subprocess.call(command, cwd=ROOT, stdout=sys.stderr) == 0


def create_environment() -> None:
    """Create the virtual environment on PYTHON_VERSION, which uv downloads if it is not installed."""
    if sys.version.startswith(f"{PYTHON_VERSION}."):
        python = [sys.executable]
    else:
        python = ["py", f"-{PYTHON_VERSION}"] if IS_WINDOWS else [f"python{PYTHON_VERSION}"]
    # Without pip, since Debian's Python cannot put one there. This interpreter's pip installs into it.
    if run_step([*python, "-m", "venv", "--clear", "--without-pip", str(VENV_DIRECTORY)]):
        return
    print(f"Elfie runs on Python {PYTHON_VERSION}. Getting it with uv.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as directory:
        uv = shutil.which("uv")
        if not uv and run_step([sys.executable, "-m", "pip", "install", "--quiet", "--target", directory, "uv"]):
            uv = shutil.which("uv", path=os.pathsep.join(str(Path(directory, name)) for name in ("bin", "Scripts")))
        if uv and run_step([uv, "venv", "--no-project", "--clear", "--python", PYTHON_VERSION, str(VENV_DIRECTORY)]):
            return
    sys.exit(
        f"Elfie needs Python {PYTHON_VERSION}, and it could not be downloaded. "
        "Install it beside your other versions, from python.org or your package manager, and run this again."
    )


def has_environment() -> bool:
    if not get_executable("python").exists():
        return False
    configuration = (VENV_DIRECTORY / "pyvenv.cfg").read_text("utf-8")
    return bool(re.search(rf"^version(_info)? = {re.escape(PYTHON_VERSION)}\b", configuration, re.MULTILINE))


def install_project(*, has_dev_extra: bool) -> None:
    """Install the project, unless it was already installed from this path with this pyproject.toml."""
    digest = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    marker_path = VENV_DIRECTORY / "elfie-installed"
    accepted_markers = {f"{digest}[dev]"} if has_dev_extra else {digest, f"{digest}[dev]"}
    if has_environment() and marker_path.exists() and marker_path.read_text() in accepted_markers:
        return
    if problem := describe_unsupported_platform():
        sys.exit(problem)
    if not importlib.util.find_spec("pip"):
        sys.exit(f"{sys.executable} has no pip. Install it (python3-pip on Debian and Ubuntu), and run this again.")
    if not has_environment():
        create_environment()
    print(f"Installing Elfie in {VENV_DIRECTORY}. This takes a few minutes, once.", file=sys.stderr)
    extra = "[dev]" if has_dev_extra else ""
    pip = [sys.executable, "-m", "pip", "--python", str(get_executable("python"))]
    if not run_step([*pip, "install", "pip", "--editable", f".{extra}"]):
        sys.exit("The installation failed, for the reason that pip gives above.")
    marker_path.write_text(digest + extra)


def main(arguments: list[str]) -> int:
    is_testing = arguments[:1] == ["test"]
    install_project(has_dev_extra=is_testing)
    if is_testing:
        os.chdir(ROOT)
    command = (
        [str(get_executable("pytest")), *arguments[1:]] if is_testing else [str(get_executable("elfie")), *arguments]
    )
    if not IS_WINDOWS:
        os.execv(command[0], command)
    # Windows cannot replace a process. Ctrl-C reaches the child by itself.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
