import errno
import itertools
import json
import os
import select
import shutil
import signal
import subprocess

import click
import cv2
import pytest

from elfie import Gallery
from elfie.media import live
from elfie.media.directories import list_photos_by_person
from elfie.media.sources import open_source
from elfie_app.cli import identify_runner
from elfie_app.cli.identify_runner import get_output_paths
from tests.media.fakes import make_mjpeg_handler, serve_http
from tests.subprocess_utils import ELFIE_COMMAND, posix_only


@pytest.fixture(scope="module")
def gallery_options(photo_directory, builtin, tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("gallery") / "people.elfie", engine=builtin)
    for name, photos in list_photos_by_person(photo_directory).items():
        gallery.enroll(name, photos)
    return ("--gallery", str(gallery.path), "--engine", "builtin")


@pytest.fixture
def identify(elfie, gallery_options):
    return lambda *arguments: elfie("identify", *arguments, *gallery_options)


def parse_lines(lines):
    return [json.loads(line) for line in lines]


def test_identify_writes_one_line_per_frame_with_name(identify, clip_path):
    status, stdout, stderr = identify(clip_path)
    assert (status, stderr) == (0, [])
    assert [(line["frame"], line["time"]) for line in parse_lines(stdout)] == [(n, n / 10) for n in range(20)]
    (face,) = parse_lines(stdout)[-1]["faces"]
    assert list(face) == ["track", "box", "yaw", "name", "posterior", "unknown"]
    assert face["name"] == "Ada"


def test_output_depends_only_on_source_and_seed(identify, clip_path):
    expected = identify(clip_path).stdout
    assert identify(clip_path, clip_path).stdout == expected + expected
    assert identify(clip_path, "--seed", 1).stdout != expected


def test_batch_continues_after_invalid_source(identify, clip_path, tmp_path):
    shutil.copy(clip_path, "cut.avi")
    os.truncate("cut.avi", clip_path.stat().st_size // 2)
    status, stdout, stderr = identify("absent.mp4", "cut.avi", "clip.avi", "--output", "results/today")
    assert (status, stdout, [line.split(": ")[1] for line in stderr]) == (1, [], ["absent.mp4", "cut.avi"])
    written = {path.name: path.read_text().splitlines() for path in (tmp_path / "results/today").iterdir()}
    assert (set(written), len(written["clip.jsonl"])) == ({"cut.jsonl", "clip.jsonl"}, 20)
    # The frames before the cut cannot depend on those after it.
    assert written["cut.jsonl"][:8] == written["clip.jsonl"][:8]


def test_output_paths_are_unique(tmp_path):
    sources = ["a/door.mp4", "b/Door.avi", "door-2.mp4", "0", "rtsp://ada:p@ss@camera:554/../live?pwd=hunter2"]
    stems = [file.relative_to(tmp_path).with_suffix("").as_posix() for file in get_output_paths(sources, tmp_path)]
    assert stems == ["door", "Door-3", "door-2", "camera-0", "camera-554"]


def test_invalid_image_in_directory_skips_one_frame(identify, clip_frames, tmp_path):
    for number in (0, 2):
        cv2.imwrite(f"{number}.png", clip_frames[number])
    (tmp_path / "1.png").touch()
    status, stdout, stderr = identify(".")
    assert (status, [line["frame"] for line in parse_lines(stdout)], stderr) == (
        1,
        [0, 2],
        ["elfie: 1.png: the file is empty"],
    )


def test_events_and_annotated_video_are_written(identify, clip_path, clip_frames):
    status, stdout, _ = identify("clip.avi", "--events", "--annotate", "out.mp4")
    arrived, left = parse_lines(stdout)
    assert (status, arrived["event"], arrived["name"], arrived["source"]) == (0, "arrived", "Ada", "clip.avi")
    assert (left["event"], left["time"]) == ("left", 1.9)
    with open_source("out.mp4") as video:
        frames = list(video)
    assert len(frames) == 20
    assert (cv2.absdiff(frames[-1].image, clip_frames[-1]) > 60).mean() > 0.002


def test_annotate_refuses_to_overwrite_source(identify, clip_path):
    assert identify(clip_path, "--annotate", "clip.avi").status == 2


def test_annotate_replaces_existing_file_only_with_force(identify, clip_path, tmp_path):
    (tmp_path / "holiday.mp4").write_text("existing")
    expected = (1, [], ["elfie: holiday.mp4: the file exists; add --force to replace it"])
    assert identify(clip_path, "--annotate", "holiday.mp4") == expected
    assert (tmp_path / "holiday.mp4").read_text() == "existing"
    assert identify(clip_path, "--annotate", "holiday.mp4", "--force").status == 0
    with open_source("holiday.mp4") as video:
        assert video.frame_count == 20


@posix_only
def test_output_files_are_readable_by_owner_only(identify, clip_path, tmp_path):
    (tmp_path / "clip.jsonl").touch(0o644)
    assert identify(clip_path, "--output", ".", "--annotate", "out.mp4").status == 0
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("clip.jsonl", "out.mp4")] == [0o600, 0o600]


@pytest.mark.parametrize("error", [click.exceptions.Exit(0), OSError(errno.EIO, "Input/output error")])
def test_video_is_finalized_if_stdout_closes(identify, clip_path, monkeypatch, error):
    def print_five_lines(line):
        if json.loads(line)["frame"] == 5:
            raise error

    monkeypatch.setattr(identify_runner, "print_result", print_five_lines)
    identify(clip_path, "--annotate", "out.mp4")
    with open_source("out.mp4") as video:
        assert len(list(video)) == 5


@pytest.mark.parametrize(
    "template", ["ada:hunter2@{}/live", "{}/video?user=ada&p=hunter2", "http://{}/hunter2?pw=hunter2"]
)
def test_password_reaches_neither_stderr_nor_file_names(identify, tmp_path, template):
    with serve_http(lambda request, _: request.send_error(404)) as host:
        status, _, stderr = identify(template.format(host), template.format(host), "--output", "results")
    assert (status, len(stderr)) == (1, 3)
    assert "hunter2" not in f"{stderr} {list(tmp_path.rglob('*'))}"


def test_empty_gallery_offline_warns_and_reports_unknown(elfie, clip_path, tmp_path):
    status, stdout, (empty_warning, fallback) = elfie("identify", clip_path, clip_path)
    assert (status, "nobody is enrolled" in empty_warning, "built" in fallback) == (0, True, True)
    assert {(face["name"], face["unknown"]) for line in parse_lines(stdout) for face in line["faces"]} == {(None, 1)}
    assert not (tmp_path / "people.elfie").exists()


def test_stream_reports_black_frames_then_end(identify, clip_frames, monkeypatch):
    monkeypatch.setattr(live, "BLACK_TIMEOUT_SECONDS", 0)
    frames = [*clip_frames * 3, *[clip_frames[0] * 0] * 10]
    with serve_http(make_mjpeg_handler(frames, interval=0.02)) as host:
        status, stdout, (black_warning, end_error) = identify(f"http://ada:hunter2@{host}/door")
    assert (status, "all black" in black_warning, "stalled or ended" in end_error) == (1, True, True)
    assert "hunter2" not in black_warning + end_error
    assert parse_lines(stdout)[0]["time"] == 0


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_signal_flushes_departures_and_finalizes_video(gallery_options, clip_frames, tmp_path, signal_name):
    with serve_http(make_mjpeg_handler(itertools.cycle(clip_frames + clip_frames[::-1]), interval=0.04)) as host:
        arguments = [
            f"http://ada:hunter2@{host}/door",
            "--events",
            "--annotate",
            tmp_path / "out.mp4",
            *gallery_options,
        ]
        with subprocess.Popen(
            [*ELFIE_COMMAND, "identify", *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            try:
                assert select.select([process.stdout], [], [], 60)[0], "no arrival event"
                process.send_signal(signal.Signals[signal_name])
                stdout, stderr = process.communicate(timeout=30)
            finally:
                process.kill()
    assert (process.returncode, stderr.strip()) == (130, b"")
    source = f"http://{host}/***"
    assert [(line["event"], line["source"]) for line in parse_lines(stdout.splitlines())] == [
        ("arrived", source),
        ("left", source),
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["out.mp4"]
    with open_source(tmp_path / "out.mp4") as video:
        assert video.read() is not None


@posix_only
def test_progress_bar_is_shown_on_terminal(gallery_options, clip_path):
    import termios

    master_fd, slave_fd = os.openpty()
    termios.tcsetwinsize(slave_fd, (24, 80))
    process = subprocess.run(
        [*ELFIE_COMMAND, "identify", clip_path, *gallery_options], stdout=subprocess.PIPE, stderr=slave_fd, check=True
    )
    os.write(slave_fd, b"\n")
    assert b"/20 " in os.read(master_fd, 4096)
    assert len(parse_lines(process.stdout.splitlines())) == 20
    os.close(master_fd)
    os.close(slave_fd)
