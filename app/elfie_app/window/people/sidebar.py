"""The sidebar with the People, Sightings and Visitors tabs."""

from PyQt6.QtWidgets import QFrame, QTabWidget

from elfie_app.window.actions import Actions
from elfie_app.window.history.visitors_panel import VisitorsPanel
from elfie_app.window.people.people_panel import PeoplePanel
from elfie_app.window.people.sightings_panel import SightingsPanel
from elfie_app.window.qt_utils import assert_not_none
from elfie_app.window.session.gallery_controller import GalleryController
from elfie_app.window.widgets.factories import create_button, create_column, create_frame, create_label


class Sidebar(QFrame):
    def __init__(
        self,
        galleries: GalleryController,
        people: PeoplePanel,
        sightings: SightingsPanel,
        visitors: VisitorsPanel,
        actions: Actions,
    ) -> None:
        super().__init__()
        self._galleries = galleries
        self.people = people
        self.sightings = sightings
        self.visitors = visitors
        self.tabs = QTabWidget()
        assert_not_none(self.tabs.tabBar()).setAccessibleName("People, sightings and visitors")
        self.tabs.addTab(self.people, "People")
        self.tabs.addTab(self.sightings, "Sightings")
        self.tabs.addTab(self.visitors, "Visitors")
        self.leave_demo_button = create_button("Leave the Demo", actions.leave_demo.trigger)
        description = create_label(
            "These faces are drawn by Elfie's model. Your own gallery is not touched.", "caption", wrap=True
        )
        items = (create_label("Demo with synthetic people", "strong"), description, 2, self.leave_demo_button)
        self.demo_notice = create_frame("info", create_column(*items, spacing=4, margins=(14, 12, 14, 12)))
        self.setLayout(create_column(self.demo_notice, self.tabs, spacing=0))
        self.setProperty("kind", "sidebar")
        self.setFixedWidth(272)
        actions.show_people.triggered.connect(self._show_people)
        actions.show_sightings.triggered.connect(self._show_sightings)
        actions.show_visitors.triggered.connect(self._show_visitors)
        actions.find_person.triggered.connect(self._focus_search)
        galleries.switched.connect(self._update_demo_notice)
        self._update_demo_notice()

    def _update_demo_notice(self) -> None:
        self.demo_notice.setVisible(self._galleries.is_demo)

    def _show_people(self) -> None:
        self.tabs.setCurrentWidget(self.people)
        self.people.list_view.setFocus()

    def _show_sightings(self) -> None:
        self.tabs.setCurrentWidget(self.sightings)
        self.sightings.list_view.setFocus()

    def _show_visitors(self) -> None:
        self.tabs.setCurrentWidget(self.visitors)
        self.visitors.list_view.setFocus()

    def _focus_search(self) -> None:
        self.tabs.setCurrentWidget(self.people)
        self.people.search_field.setFocus()
        self.people.search_field.selectAll()
