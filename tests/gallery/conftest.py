import pytest

from elfie import Gallery
from tests.gallery.fakes import FakeEngine


@pytest.fixture
def gallery(tmp_path):
    with Gallery(tmp_path / "people.elfie", engine=FakeEngine()) as instance:
        yield instance
