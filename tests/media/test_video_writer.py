import math

import av
import numpy as np
import pytest

from elfie import ElfieError
from elfie.media.audio import SAMPLE_RATE
from elfie.media.sources import open_source
from elfie.media.video_writer import VIDEO_SUFFIXES, open_video_writer
from tests.media.fakes import get_frame_number, make_numbered_frame
from tests.subprocess_utils import build_python_command, get_command_output, posix_only

PATTERN = "-f lavfi -i testsrc=size=96x64:rate=10:duration=2 -pix_fmt yuv420p"
# Silence, except for a tone from 1 to 1.5 s.
TONE = r"-f lavfi -i aevalsrc=sin(3000*t)*between(t\,1\,1.5):d={seconds}"


def copy_video(source_path, output_path):
    with open_source(source_path) as source, open_video_writer(output_path, source.fps, source) as writer:
        for frame in source:
            writer.write_image(frame.image, frame.time)
        writer.write_audio_until(math.inf)
    return output_path


def find_tone_onsets(path):
    """Return the start of each tone, in seconds after the first video frame, and the audio's duration."""
    with av.open(path) as container:
        video_start = next(container.decode(video=0)).time
    with av.open(path) as container:
        frames = list(container.decode(audio=0))
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    times = np.flatnonzero(np.abs(samples) > 0.2) / SAMPLE_RATE + frames[0].time - video_start
    return list(times[np.diff(times, prepend=-1) > 0.2]), len(samples) / SAMPLE_RATE


@pytest.mark.parametrize("name", ["out.mp4", "Zoë.AVI", "out.mkv", "out.mov"])
def test_frame_times_are_preserved_across_gaps_and_size_changes(tmp_path, name):
    with open_video_writer(tmp_path / name, fps=10) as writer:
        for number, (time, size) in enumerate([(5, (64, 48)), (5.1, (64, 48)), (5.1, (64, 48)), (25.4, (32, 24))]):
            writer.write_image(make_numbered_frame(5 * number, size), time)
    with open_source(tmp_path / name) as source:
        frames = list(source)
    assert [round(get_frame_number(frame.image) / 5) for frame in frames] == [0, 1, 3]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 20.4])


def test_output_is_browser_compatible_and_keeps_colors(tmp_path):
    with open_video_writer(tmp_path / "out.mp4", fps=10) as writer:
        writer.write_image(np.full((47, 63, 3), (30, 200, 90), np.uint8), 0)
    with av.open(tmp_path / "out.mp4") as container:
        (stream,) = container.streams
        assert (stream.cctx.name, stream.cctx.pix_fmt, stream.cctx.width, stream.cctx.height) == (
            "h264",
            "yuv420p",
            64,
            48,
        )
        assert container.duration == av.time_base / 10
        np.testing.assert_allclose(
            next(container.decode(video=0)).to_ndarray(format="bgr24")[9, 9], (30, 200, 90), atol=4
        )
    content = (tmp_path / "out.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


@pytest.mark.parametrize(
    ("options", "output_name"),
    [
        ("source.mp4", "out.mp4"),
        ("-c:a pcm_s16le -ac 6 source.mkv", "out.mov"),
        ("-c:v libx264 -output_ts_offset 700 source.ts", "out.mkv"),
    ],
)
def test_audio_is_complete_and_synchronized(ffmpeg, tmp_path, options, output_name):
    source_path = ffmpeg(f"{TONE.format(seconds=3)} {PATTERN} {options}")
    onsets, seconds = find_tone_onsets(copy_video(source_path, tmp_path / output_name))
    assert onsets == pytest.approx([1], abs=0.03)
    assert seconds == pytest.approx(3, abs=0.1)


def test_late_audio_is_padded_with_silence(ffmpeg, tmp_path):
    source_path = ffmpeg(f"-itsoffset 1.5 {TONE.format(seconds=2)} {PATTERN} -c:a flac late.mkv")
    assert find_tone_onsets(copy_video(source_path, tmp_path / "out.mp4"))[0] == pytest.approx([2.5], abs=0.03)


@pytest.mark.parametrize("offsets", [(0, 0), (5000, 0), (0, 500)])
def test_joined_recordings_keep_duration_and_audio_synchronization(join_recordings, tmp_path, offsets):
    output_path = copy_video(join_recordings(f"{TONE.format(seconds=2)} {PATTERN}", offsets), tmp_path / "out.mp4")
    assert find_tone_onsets(output_path)[0] == pytest.approx([1, 3], abs=0.05)
    with av.open(output_path) as container:
        assert container.duration / av.time_base == pytest.approx(4, abs=0.1)


def test_display_aspect_ratio_is_preserved(ffmpeg, tmp_path):
    output_path = copy_video(ffmpeg(f"{PATTERN} -vf scale=iw:ih/2,setsar=1/2 source.mp4"), tmp_path / "out.mp4")
    with av.open(output_path) as container:
        assert float(container.streams.video[0].display_aspect_ratio) == 1.5


def test_failure_keeps_existing_file(tmp_path):
    (tmp_path / "out.mp4").write_text("existing")
    with pytest.raises(ElfieError, match=r"out\.mp4: .*no frames"), open_video_writer(tmp_path / "out.mp4", 10):
        pass
    assert [path.read_text() for path in tmp_path.iterdir()] == ["existing"]


@posix_only
def test_write_error_raises_and_leaves_no_file(tmp_path):
    code = """
        import pathlib, resource
        import numpy as np
        from elfie import ElfieError
        from elfie.media.video_writer import VIDEO_SUFFIXES, open_video_writer

        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        for suffix in VIDEO_SUFFIXES:
            try:
                with open_video_writer(pathlib.Path("out" + suffix), 10) as writer:
                    for index in range(30):
                        writer.write_image(np.random.randint(0, 255, (120, 160, 3), np.uint8), index / 10)
            except ElfieError as error:
                print(error)
    """
    lines = get_command_output(build_python_command(code), cwd=tmp_path).splitlines()
    assert lines == [f"out{suffix}: cannot be written: File too large" for suffix in VIDEO_SUFFIXES]
    assert list(tmp_path.iterdir()) == []
