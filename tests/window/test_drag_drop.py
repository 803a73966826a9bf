import pytest

from elfie_app.window.drag_drop import classify_paths


@pytest.mark.parametrize(
    ("files", "expected_counts"),
    [
        (["Ada/1.jpg", "Ada/2019/2.jpg", "Ada/IMG_3.jpg"], {"Ada": 3}),
        (["Ada/me.jpg"], {"Ada": 1}),
        (["Ada/front.jpg", "Ada/left.jpg", "Grace/front.jpg"], {"Ada": 2, "Grace": 1}),
        (["team/Ada.jpg", "team/Ada_2.jpg", "team/Grace.jpg"], {"Ada": 2, "Grace": 1}),
        (["team/Ada/1.jpg", "team/Ada/2019/1.jpg"], {"Ada": 2}),
    ],
)
def test_directory_is_one_person_or_a_collection(tmp_path, files, expected_counts):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    people = classify_paths(list(tmp_path.iterdir())).people
    assert {name: len(photos) for name, photos in people.items()} == expected_counts
