from elfie import Gallery, Recognizer
from elfie.engines.loader import load_engine
from elfie_app.cli import main
from tests.synthetic_frames import render_cached_photo, render_frame


def prepare_train_arguments(shared, directory, person_count):
    """Symlink `person_count` people into `directory` and return the `elfie train` arguments for it."""
    directory.mkdir()
    for person_directory in sorted(shared.glob("data/train/lfw/*"))[:person_count]:
        (directory / person_directory.name).symlink_to(person_directory)
    return ["train", str(directory), "--models", str(shared / "models"), "--output", str(directory.parent / "model")]


def test_train_command_writes_model_that_identifies_enrolled_face(shared, tmp_path, capsys):
    assert main(prepare_train_arguments(shared, tmp_path / "people", 40)) == 0
    assert capsys.readouterr().out == f"{tmp_path / 'model' / 'model.npz'}\n"
    with Gallery(engine=load_engine("builtin", tmp_path / "model")) as gallery:
        for identity_index in range(3):
            gallery.enroll(str(identity_index), [render_cached_photo(identity_index)])
        (face,) = Recognizer(gallery).update(render_frame((1, 320, 240, 10)), 0).faces
    assert next(iter(face.posterior)) == "1"


def test_train_command_rejects_too_few_people(shared, tmp_path, capsys):
    assert main(prepare_train_arguments(shared, tmp_path / "people", 3)) == 1
    assert "needs 20 people with two or more photos of each, and has 3" in capsys.readouterr().err
