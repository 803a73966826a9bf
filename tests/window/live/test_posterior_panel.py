from dataclasses import replace

from elfie.media.sources import open_source
from elfie.options import Strictness
from elfie.pipeline.recognizer import Recognizer
from elfie.pipeline.results import Status
from elfie_app.window.enrollment.dialog import EnrollmentDialog
from elfie_app.window.session.source_spec import make_source_spec
from tests.window.fakes import MAPLE, render_face


def test_weak_evidence_shows_candidate_and_add_photos_button(launch_window, camera, enrolled_gallery, monkeypatch):
    update = Recognizer.update

    def update_with_weak_evidence(*arguments):
        result = update(*arguments)
        overrides = {
            "name": None,
            "status": Status.CHECKING,
            "posterior": {"Maple": 0.62},
            "unknown": 0.38,
            "has_weak_evidence": True,
        }
        return replace(result, faces=tuple(replace(item, **overrides) for item in result.faces))

    monkeypatch.setattr(Recognizer, "update", update_with_weak_evidence)
    camera.image = render_face(MAPLE, 8)
    app = launch_window()
    posterior_panel = app.posterior_panel
    app.wait_until(lambda: "Maple, at 62%. Photos from this camera" in app.get_face_detail())
    app.click(posterior_panel.add_photos_button)
    dialog = app.wait_for_dialog(EnrollmentDialog)
    app.wait_until(lambda: len(dialog.model.usable_candidates) > 3)
    app.click(dialog.save_button)
    app.wait_until(lambda: len(enrolled_gallery.photos("Maple")) > 3)


def test_face_in_real_video_is_recognized(launch_window, shared, gallery):
    videos = shared / "data" / "video"
    with open_source(videos / "vidtimit-fadg0-talking.mp4") as talking:
        gallery.enroll("Her", [frame.image for frame in talking if frame.index in (0, 30, 60)])
    launch_window(make_source_spec(videos / "vidtimit-fadg0-turning.mp4")).wait_until_named("Her")


def test_plot_rises_from_the_prior_and_shows_the_competitor_and_probes(launch_window, camera, enrolled_gallery):
    camera.image = render_face(MAPLE)
    app = launch_window()
    plot = app.posterior_panel.plot
    app.wait_until(lambda: app.get_face_title() == "Maple" and len(plot.seconds) > 1)
    assert [series.name for series in plot.series] == ["Maple", "Cedar", None]
    curve = plot.series[0].curve
    assert plot.threshold == Strictness.BALANCED.threshold
    assert 0 < curve.prior < 0.5 < curve.probes[0] <= 1
    point = float(plot.map_seconds(plot.seconds[-1])), float(plot.map_probability(curve.integrated[-1]))
    assert point[1] < plot.map_probability(plot.threshold)
    assert plot.grab().toImage().pixelColor(*map(int, point)) == app.people_model.get_color("Maple")
