import pickle

import numpy as np
import pytest
from pydicom import uid

from osteoshape.errors import InputError
from osteoshape.io.images.dicom import DicomRun
from osteoshape.io.images.frames import open_frames
from Testing.support.dicom import groups, noise, write_dicom

SYNTAXES = [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.RLELossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
]


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_frames_come_back_as_written_even_in_another_process(tmp_path, syntax):
    sent = pickle.dumps(open_frames(write_dicom(tmp_path / "IM0001", noise(), syntax)))
    np.testing.assert_array_equal(list(pickle.loads(sent)), noise())
    assert b"Zyxwv" not in sent


def test_monochrome1_is_turned_so_that_higher_is_brighter(tmp_path):
    path = write_dicom(tmp_path / "a.DCM", 4095 - noise(), PhotometricInterpretation="MONOCHROME1")
    np.testing.assert_array_equal(list(open_frames(path)), noise())


def test_an_overlay_in_the_unused_bits_is_left_out(tmp_path):
    path = write_dicom(tmp_path / "a", noise(), PixelData=(noise() | 0x8000).tobytes())
    np.testing.assert_array_equal(list(open_frames(path)), noise())


def write_folder(folder, numbers):
    for index, (number, frame) in enumerate(zip(numbers, noise(), strict=True)):
        clock = {"AcquisitionDate": "20200101", "AcquisitionTime": f"1200{number:02}.25"}
        write_dicom(folder / "cab"[index], frame, Modality="RF", InstanceNumber=number, **clock)
    return folder


def test_a_folder_goes_by_instance_number_and_its_clock(tmp_path):
    (write_folder(tmp_path, [10, 11, 9]) / "notes.txt").write_text("left knee")
    np.testing.assert_array_equal(list(open_frames(tmp_path)), noise()[[2, 0, 1]])
    assert DicomRun(tmp_path).times.tolist() == [0, 1, 2]


def test_two_files_of_one_number_are_refused(tmp_path):
    with pytest.raises(InputError, match="two files"):
        open_frames(write_folder(tmp_path, [1, 2, 2]))


def test_a_missing_instance_is_a_gap(tmp_path):
    frames = open_frames(write_folder(tmp_path, [1, 2, 4]))
    np.testing.assert_array_equal(list(frames), np.insert(noise(), 2, 0, axis=0))
    assert frames.times.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("intervals", "missing"),
    [([0, 33, 34, 67, 33], (3,)), ([0, 30, 37, 31, 35], ()), ([0, 500, 1300, 2900, 700], ())],
)
def test_only_a_skipped_beat_of_a_steady_rate_is_a_gap(tmp_path, intervals, missing):
    frames = open_frames(write_dicom(tmp_path / "a", noise(5), FrameTimeVector=intervals))
    assert frames.numbering.missing == missing
    assert frames.times[frames.recorded] == pytest.approx(np.cumsum(intervals) / 1000)


@pytest.mark.parametrize("modality", ["DX", "CR"])
def test_a_radiograph_is_one_frame(tmp_path, modality):
    path = write_dicom(tmp_path / "a", noise()[0], Modality=modality)
    np.testing.assert_array_equal(list(open_frames(path)), noise()[:1])


def test_twelve_bit_jpeg_keeps_its_range(tmp_path):
    path = write_dicom(tmp_path / "a", noise(), uid.JPEGExtended12Bit)
    np.testing.assert_allclose(np.array(open_frames(path), float), noise(), atol=3)


@pytest.mark.parametrize(
    ("tags", "cause"), [({}, "several runs"), ({"SeriesInstanceUID": "1.9"}, "2 series")]
)
def test_two_runs_in_a_folder_are_not_joined(tmp_path, tags, cause):
    write_dicom(tmp_path / "a", noise())
    write_dicom(tmp_path / "b", noise(), **tags)
    with pytest.raises(InputError, match=cause):
        open_frames(tmp_path)


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"Modality": "CT"}, "XA or RF"),
        ({"PhotometricInterpretation": "PALETTE COLOR"}, "colour"),
        ({"NumberOfFrames": 10**9}, "limit"),
        ({"Rows": 60000, "Columns": 60000}, "limit"),
    ],
)
def test_what_is_not_a_run_is_refused_from_its_header(tmp_path, tags, cause):
    with pytest.raises(InputError, match=cause):
        open_frames(write_dicom(tmp_path / "a", noise(), **tags))


CLOCKS = ["20201231235959.95", "20210101000000", "20210101000000.1"]
CONTENT = [groups(FrameContentSequence={"FrameReferenceDateTime": each}) for each in CLOCKS]


@pytest.mark.parametrize(
    ("tags", "seconds"),
    [
        ({"FrameTime": 40}, [0, 0.04, 0.08]),
        ({"FrameTimeVector": [0, 40, 60]}, [0, 0.04, 0.1]),
        ({"PerFrameFunctionalGroupsSequence": CONTENT}, [0, 0.05, 0.15]),
    ],
)
def test_times_are_seconds_from_the_first_frame(tmp_path, tags, seconds):
    assert DicomRun(write_dicom(tmp_path / "a", noise(), **tags)).times == pytest.approx(seconds)


@pytest.mark.parametrize("tags", [{}, {"FrameTime": 0}, {"AcquisitionDateTime": CLOCKS[0]}])
def test_times_are_never_made_up(tmp_path, tags):
    assert DicomRun(write_dicom(tmp_path / "a", noise(), **tags)).times is None


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("syntax", SYNTAXES)
def test_a_file_cut_anywhere_gives_true_frames_or_an_error(tmp_path, syntax):
    path = write_dicom(tmp_path / "a.dcm", noise(), syntax)
    whole, counts = path.read_bytes(), set()
    for length in np.random.default_rng(0).integers(0, len(whole), 60):
        path.write_bytes(whole[:length])
        good = 0
        try:
            run = DicomRun(path)
            for frame in noise():
                np.testing.assert_array_equal(run.read(good), frame)
                good += 1
        except InputError as error:
            assert "a.dcm" in str(error)
        counts.add(good)
    assert counts >= {0, 1, 2}
