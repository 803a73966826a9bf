"""The `elfie` command, with one module per subcommand.

Those modules import heavy dependencies inside their functions, so that `elfie --help` loads none of them.
"""

from elfie_app.cli.app import main

__all__ = ["main"]
