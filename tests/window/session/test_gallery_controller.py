from elfie.demo.source import NAMES


def test_demo_uses_temporary_gallery_and_leaves_user_gallery_unchanged(launch_window, camera, enrolled_gallery):
    enrolled_gallery.rename("Maple", "Mine")
    original_bytes = enrolled_gallery.path.read_bytes()
    camera.is_connected = False
    app = launch_window()
    app.click(app.demo_button)
    app.wait_until_listed(*sorted(NAMES))
    app.wait_until(lambda: "Maple" in app.get_recognized_names())
    assert app.sidebar.demo_notice.isVisible()
    segment_id = app.displayed_frame.segment_id
    app.source.seek(app.source.state.frame_count - 2)
    app.wait_until(lambda: app.displayed_frame.segment_id > segment_id + 1 and app.displayed_frame.frame.index < 60)

    temporary_path = app.session.galleries.gallery.path
    app.click(app.sidebar.leave_demo_button)
    app.wait_until_listed("Cedar", "Mine")
    app.window.close()
    app.session.galleries.release_files()
    assert enrolled_gallery.path.read_bytes() == original_bytes
    assert not temporary_path.parent.exists()
