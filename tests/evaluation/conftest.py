import cv2
import pytest

from elfie.demo.source import NAMES, UNKNOWN_INDEX, render_photo
from tests.cli.conftest import elfie  # noqa: F401 - the fixture that runs a command
from tests.media.fakes import write_video


@pytest.fixture(scope="session")
def dataset_directory(tmp_path_factory):
    """`photos` of three synthetic people, and one-second `clips` of two of them and of an impostor."""
    root = tmp_path_factory.mktemp("evaluation")
    for identity_index, name in enumerate(NAMES[:3]):
        (root / "photos" / name).mkdir(parents=True)
        for photo_index, yaw in enumerate((0, -20, 20)):
            cv2.imwrite(str(root / "photos" / name / f"{photo_index}.png"), render_photo(identity_index, yaw))
    for identity_index, name in ((0, NAMES[0]), (1, NAMES[1]), (UNKNOWN_INDEX, "visitor")):
        (root / "clips" / name).mkdir(parents=True)
        write_video(root / "clips" / name / "turn.avi", [render_photo(identity_index, yaw) for yaw in range(-9, 11, 2)])
    return root
