"""Files that ship with Elfie."""

from pathlib import Path

RESOURCE_DIRECTORY = Path(__file__).parent
