"""Decides which arrivals deserve a desktop notification."""

import hashlib
import os

from PyQt6.QtCore import QObject, pyqtSignal

from elfie.pipeline.sightings import Event
from elfie.visitors.registry import format_visitor_label
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.session.preferences import Preferences

COOLDOWN_MINUTES = (1, 5, 15, 60)
_DEFAULT_COOLDOWN_MINUTES = 5


class ArrivalAlerts(QObject):
    """An arrival is announced only if that person or visitor has been away for `cooldown_minutes`."""

    arrived = pyqtSignal(list, float)
    """Emitted with the names or visitor labels of those who arrived together, and the time since the epoch."""

    def __init__(self, galleries: GalleryController, preferences: Preferences) -> None:
        super().__init__()
        self._people_model, self._preferences = galleries.people_model, preferences
        # Ids are saved, so that no name outlives its person. They are valid in one gallery only.
        self._people_key = f"notify_people_{hashlib.sha256(os.fsencode(galleries.user_gallery_path)).hexdigest()[:8]}"
        self.person_ids = {int(word) for word in preferences.get_text(self._people_key).split() if word.isdecimal()}
        self.includes_visitors = preferences.is_enabled("notify_visitors")
        options = map(str, COOLDOWN_MINUTES)
        self.cooldown_minutes = int(preferences.get_option("notify_cooldown", options, str(_DEFAULT_COOLDOWN_MINUTES)))
        self._last_times: dict[tuple[int | None, int | None], float] = {}

    def set_person_selected(self, person_id: int, is_selected: bool) -> None:
        (self.person_ids.add if is_selected else self.person_ids.discard)(person_id)
        self._preferences.set_value(self._people_key, " ".join(map(str, sorted(self.person_ids))))

    def set_visitors_included(self, includes_visitors: bool) -> None:
        self.includes_visitors = includes_visitors
        self._preferences.set_enabled("notify_visitors", includes_visitors)

    def set_cooldown_minutes(self, minutes: int) -> None:
        self.cooldown_minutes = minutes
        self._preferences.set_value("notify_cooldown", str(minutes))

    def add_events(self, events: list[Event]) -> None:
        labels, now = [], 0.0
        for event in events:
            now, person = event.timestamp or 0.0, self._people_model.get_person(event.name)
            key = person.id if person else None, event.visitor
            is_selected = self.includes_visitors if event.visitor else key[0] in self.person_ids
            is_due = abs(now - self._last_times.get(key, 0.0)) >= 60 * self.cooldown_minutes
            if event.kind == "arrived" and is_selected and is_due:
                labels.append(event.name or format_visitor_label(event.visitor or 0))
            self._last_times[key] = now
        max_age_seconds = 60 * max(COOLDOWN_MINUTES)
        self._last_times = {key: time for key, time in self._last_times.items() if now - time < max_age_seconds}
        if labels:
            self.arrived.emit(labels, now)
