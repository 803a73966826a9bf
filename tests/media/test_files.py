import os

import av
import cv2
import numpy as np
import pytest

from elfie import ElfieError
from elfie.media.sources import SourceError, open_source
from tests.media.fakes import get_frame_number, make_numbered_frame, write_video
from tests.subprocess_utils import linux_only

PATTERN = "-f lavfi -i testsrc=size=96x64:rate=10:duration=4 -pix_fmt yuv420p"
VARIABLE_RATE = r"-vf select=lt(n\,20)+not(mod(n\,3)) -vsync vfr"
TS_PACKET_BYTES = 188


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "clip.avi", [make_numbered_frame(number) for number in range(30)])


def read_frames(spec):
    with open_source(spec) as source:
        return list(source)


def test_video_yields_every_frame_with_media_time(video):
    with open_source(video) as source:
        assert (source.fps, source.frame_count, source.live, source.mirrored) == (10, 30, False, False)
        frames = list(source)
        assert source.read() is None
    assert [(frame.index, get_frame_number(frame.image)) for frame in frames] == [(n, n) for n in range(30)]
    np.testing.assert_allclose([frame.time for frame in frames], np.arange(30) / 10)


def test_seek_works_forward_and_backward(video):
    with open_source(video) as source:
        for index in (20, 3, 29, 0):
            source.seek(index)
            frame = source.read()
            assert (frame.index, get_frame_number(frame.image), frame.time) == (index, index, pytest.approx(index / 10))


@pytest.mark.parametrize("name", ["Zoë 李.AVI", "no extension", "wrong.mp4", "100%d.avi", "./7"])
def test_file_name_does_not_affect_decoding(video, name, monkeypatch):
    monkeypatch.chdir(video.parent)
    video.rename(name)
    assert len(read_frames(name)) == 30


@linux_only
def test_non_utf8_file_name_is_read(video):
    assert len(read_frames(video.rename(video.with_name(os.fsdecode(b"caf\xe9.avi"))))) == 30


@pytest.mark.parametrize("container", ["mp4", "mkv"])
def test_variable_frame_rate_preserves_timestamps(ffmpeg, container):
    video = ffmpeg(rf"{PATTERN} -vf select=lt(n\,3)+not(mod(n\,10)) -vsync vfr -bf 0 variable.{container}")
    assert [frame.time for frame in read_frames(video)] == pytest.approx([0, 0.1, 0.2, 1, 2, 3])


def test_time_increases_without_timestamps(ffmpeg):
    times = [frame.time for frame in read_frames(ffmpeg(f"{PATTERN} raw.h264"))]
    assert times == pytest.approx(np.arange(40) / 10)


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_display_matrix_is_applied(ffmpeg, tmp_path, degrees, is_mirrored):
    path = ffmpeg(f"{PATTERN} -frames:v 1 stored.mp4")
    with av.open(path) as source, av.open(tmp_path / "tagged.mp4", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees, hflip=is_mirrored)
        packet = next(source.demux())
        packet.stream = stream
        target.mux(packet)
    expected = np.rot90(read_frames(path)[0].image, degrees // 90)
    image = read_frames(tmp_path / "tagged.mp4")[0].image
    np.testing.assert_array_equal(image, expected[:, ::-1] if is_mirrored else expected)
    assert image.flags.c_contiguous


@pytest.mark.parametrize(
    "options",
    [
        "-vf scale=iw:ih/2,setsar=1/2 squeezed.mp4",
        "-vf scale=iw/2:ih,setsar=2 -c:v libx264 squeezed.ts",
        "-vf scale=iw/2:ih,setsar=1 -bsf:v h264_metadata=sample_aspect_ratio=1/1 -aspect 3:2 squeezed.mkv",
    ],
)
def test_non_square_pixels_are_resampled(ffmpeg, options):
    expected = read_frames(ffmpeg(f"{PATTERN} -frames:v 1 -vf boxblur=4 clean.mp4"))[0].image
    image = read_frames(ffmpeg(f"-i clean.mp4 {options}"))[0].image
    assert image.shape == expected.shape
    assert cv2.absdiff(image, expected).mean() < 6


@pytest.mark.parametrize("container", ["mkv", "mp4", "avi", "flv", "wmv"])
def test_audio_that_outlasts_video_is_not_truncation(ffmpeg, container):
    assert len(read_frames(ffmpeg(f"-f lavfi -i sine=duration=9 {PATTERN} long-audio.{container}"))) == 40


@pytest.mark.parametrize("options", ["cut.mkv", "-movflags faststart cut.mp4"])
def test_truncated_video_with_audio_raises(ffmpeg, options):
    path = ffmpeg(f"-f lavfi -i sine=duration=4 {PATTERN} {options}")
    os.truncate(path, path.stat().st_size * 2 // 3)
    with pytest.raises(SourceError, match="cut short"):
        read_frames(path)


@pytest.mark.parametrize("offsets", [(0, 0), (5000, 0), (0, 500)])
def test_joined_recordings_have_continuous_time(join_recordings, offsets):
    path = join_recordings(PATTERN, offsets)
    with open_source(path) as source:
        assert source.frame_count == 80
        assert [frame.time for frame in source] == pytest.approx(np.arange(80) / 10)


def assert_seek_matches_sequential_read(path):
    expected = read_frames(path)
    with open_source(path) as source:
        assert source.frame_count == len(expected)
        for index in [*range(len(expected) - 1, 0, -1), 0, len(expected) // 2]:
            source.seek(index)
            frame = source.read()
            assert (frame.index, frame.time) == (index, pytest.approx(expected[index].time))
            np.testing.assert_array_equal(frame.image, expected[index].image)
        assert [frame.time for frame in source] == pytest.approx([frame.time for frame in expected[index + 1 :]])
        source.seek(len(expected))
        assert source.read() is None
        source.seek(0)
        assert len(list(source)) == len(expected)


@pytest.mark.parametrize(
    "options",
    [
        f"{VARIABLE_RATE} variable.mp4",
        f"{VARIABLE_RATE} variable.mkv",
        f"{VARIABLE_RATE} -c:v libx264 variable.ts",
        f"{VARIABLE_RATE} -c:v mjpeg variable.avi",
        "-c:v libvpx-vp9 -deadline realtime vp9.webm",
        "-c:v libx264 -x264-params open-gop=1 open-gop.mp4",
        "-c:v mpeg2video -bf 2 mpeg2.ts",
        "-c:v mpeg2video -bf 2 program.mpg",
        "-c:v libx264 b-frames.avi",
        "-movflags frag_keyframe+empty_moov fragmented.mp4",
        "raw.h264",
        "-x264-params open-gop=1 open-gop.h264",
    ],
)
def test_seek_returns_same_frame_as_sequential_read(ffmpeg, options):
    assert_seek_matches_sequential_read(ffmpeg(f"{PATTERN} -g 9 {options}"))


def test_seek_is_exact_across_joined_recordings(join_recordings):
    assert_seek_matches_sequential_read(join_recordings(f"{PATTERN} -g 9", (5000, 0)))


def test_seek_is_exact_in_recording_that_starts_between_keyframes(ffmpeg):
    path = ffmpeg(f"{PATTERN} -c:v libx264 -g 9 partial.ts")
    content = path.read_bytes()
    path.write_bytes(content[len(content) // TS_PACKET_BYTES // 3 * TS_PACKET_BYTES :])
    assert_seek_matches_sequential_read(path)


def test_trimmed_video_is_not_reported_as_truncated(ffmpeg):
    ffmpeg(f"{PATTERN} whole.mp4")
    assert len(read_frames(ffmpeg("-ss 3 -i whole.mp4 -c copy trimmed.mp4"))) == 10


def test_corrupt_packets_are_skipped_and_reported_at_end(ffmpeg):
    video = ffmpeg(f"{PATTERN} -g 5 -bf 0 -movflags faststart holed.mp4")
    content = bytearray(video.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 2000] = bytes(2000)
    video.write_bytes(content)
    frames = []
    with open_source(video) as source, pytest.raises(SourceError, match=r"damaged; \d+ of its frames"):
        frames.extend(source)
    assert frames[-1].time == pytest.approx(3.9)


def test_truncated_video_yields_frames_then_raises(video):
    os.truncate(video, video.stat().st_size * 2 // 3)
    frames = []
    with (
        open_source(video) as source,
        pytest.raises(SourceError, match=r"clip\.avi: .*cut short, after .* of its 3\.0 s"),
    ):
        frames.extend(source)
    assert len(frames) > 3


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.mp4", None, "no such file"),
        ("empty.mp4", "", "the file is empty"),
        ("text.mp4", "hello", "not a video"),
        ("notes.txt", "a line\n" * 999, "not a video"),
    ],
)
def test_invalid_file_raises_without_decoder_logging(tmp_path, capfd, name, content, cause):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(SourceError, match=f"{name}: {cause}"):
        open_source(tmp_path / name)
    assert capfd.readouterr() == ("", "")


def test_oversized_frames_are_rejected(video, monkeypatch):
    monkeypatch.setattr("elfie.media.ffmpeg.MAX_FRAME_PIXELS", 1000)
    with pytest.raises(SourceError, match="too large"):
        open_source(video)


def test_directory_is_read_in_order_and_continues_after_invalid_image(tmp_path):
    with pytest.raises(SourceError, match="no pictures"):
        open_source(tmp_path)
    for number in (1, 2, 10):
        cv2.imwrite(str(tmp_path / f"{number}.png"), make_numbered_frame(number))
    (tmp_path / "0.png").touch()
    with open_source(tmp_path) as source:
        with pytest.raises(ElfieError, match=r"0\.png"):
            source.read()
        assert [(frame.index, get_frame_number(frame.image)) for frame in source] == [(1, 1), (2, 2), (3, 10)]
    assert len(read_frames(tmp_path / "2.png")) == 1


def test_skip_to_keeps_indices_and_times_exact_at_a_variable_rate(ffmpeg):
    path = ffmpeg(f"{PATTERN} {VARIABLE_RATE} variable.mp4")
    frames = read_frames(path)
    with open_source(path) as source:
        for seconds in (0.5, 2.15, 3.0):
            expected = next(frame for frame in frames if frame.time >= seconds - 1e-6)
            assert source.find_frame_index(seconds) == expected.index
            source.skip_to(seconds)
            frame = source.read()
            assert (frame.index, frame.time) == (expected.index, expected.time)
            np.testing.assert_array_equal(frame.image, expected.image)
        source.seek(1)
        assert source.read().index == 1


def test_keyframe_times_exclude_the_first_frame(ffmpeg):
    with open_source(ffmpeg(f"{PATTERN} -g 10 groups.mp4")) as source:
        assert source.list_keyframe_times() == pytest.approx([1, 2, 3])
        source.check_damage()


def test_check_damage_reports_truncation_after_a_seek(ffmpeg):
    path = ffmpeg(f"{PATTERN} -g 10 cut.mkv")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with open_source(path) as source:
        source.seek(12)
        assert list(source)
        with pytest.raises(SourceError, match="cut short"):
            source.check_damage()
