"""Shows the video or, when the source has no frames, its state and alternative sources."""

from PyQt6.QtWidgets import QStackedWidget

from elfie_app.window.actions import Actions
from elfie_app.window.formatting import describe_source_state
from elfie_app.window.live.video import VideoView
from elfie_app.window.session.capture_thread import SourcePhase
from elfie_app.window.session.frame_model import FrameModel
from elfie_app.window.session.people_model import PeopleModel
from elfie_app.window.session.source_controller import SourceController
from elfie_app.window.widgets.factories import EmptyState, create_button


class VideoStack(QStackedWidget):
    def __init__(
        self, source: SourceController, frame_model: FrameModel, people_model: PeopleModel, actions: Actions
    ) -> None:
        super().__init__()
        self._source = source
        self.video = VideoView(frame_model, people_model)
        self.demo_button = create_button("Play the Demo", actions.demo.trigger, "primary", "demo")
        self._buttons = (self.demo_button, create_button("Open a Video…", actions.open_video.trigger, icon="film"))
        self.empty_state = EmptyState(*self._buttons, kind="video")
        self.addWidget(self.video)
        self.addWidget(self.empty_state)
        self.setMinimumSize(380, 220)
        self._source.changed.connect(self._update_page)
        self._update_page()

    def _update_page(self) -> None:
        state = self._source.state
        if not state.has_frames:
            self.empty_state.set_content(*describe_source_state(state))
            for button in self._buttons:
                button.setVisible(state.phase is not SourcePhase.OPENING)
        self.setCurrentWidget(self.video if state.has_frames else self.empty_state)
