import signal

import pytest

from elfie import Gallery
from elfie_app.cli.signals import defer_interrupts, handle_interrupts
from tests.gallery.fakes import make_portrait
from tests.subprocess_utils import posix_only

pytestmark = posix_only


@pytest.fixture(autouse=True)
def _restore_handlers():
    previous_handlers = {
        number: signal.signal(number, lambda *_: None) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    yield
    for number, handler in previous_handlers.items():
        signal.signal(number, handler)


def send_signal(number):
    """Return whether the signal raised `KeyboardInterrupt`."""
    try:
        signal.raise_signal(number)
    except KeyboardInterrupt:
        return True
    return False


def test_only_sigint_interrupts_cleanup_after_first_signal():
    with handle_interrupts():
        numbers = signal.SIGHUP, signal.SIGHUP, signal.SIGTERM, signal.SIGINT
        assert [send_signal(number) for number in numbers] == [True, False, False, True]


def test_first_signal_is_deferred_to_end_of_block():
    with handle_interrupts(), pytest.raises(KeyboardInterrupt), defer_interrupts():
        assert not send_signal(signal.SIGTERM)


def test_sighup_stays_ignored_under_nohup():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with handle_interrupts():
        assert not send_signal(signal.SIGHUP)


@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_signal_during_export_leaves_no_partial_gallery(elfie, tmp_path, monkeypatch, signal_name):
    def send_signal_during_insert(*_):
        assert list(tmp_path.glob(".elfie-*/copy.elfie"))
        signal.raise_signal(signal.Signals[signal_name])

    Gallery().add("Ada", [make_portrait()])
    monkeypatch.setattr("elfie.gallery.import_export.insert_records", send_signal_during_insert)
    assert elfie("people", "export", "copy.elfie").status == 130
    assert [path.name for path in tmp_path.iterdir()] == ["people.elfie"]
