import time

import pytest

from elfie.history.store import History
from tests.history.factories import make_gallery


@pytest.fixture
def gallery():
    return make_gallery("Ada", "Grace", "Zoë Quux")


@pytest.fixture
def history(gallery):
    return History(gallery.path)


@pytest.fixture
def now():
    return float(int(time.time()))
