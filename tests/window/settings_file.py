"""Direct access to window.ini, as a user who edits it has."""

from elfie.filesystem import USER_DIRECTORIES


def get_settings_path():
    return USER_DIRECTORIES.user_config_path / "window.ini"


def write_settings(line):
    get_settings_path().parent.mkdir(parents=True, exist_ok=True)
    get_settings_path().write_text(f"[General]\n{line}\n")
