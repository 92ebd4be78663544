import json

import numpy as np
import pytest

from osteoshape.errors import InputError
from osteoshape.io.covariates import join_covariates
from osteoshape.io.landmarks import files, read_ensemble, read_links
from osteoshape.shapes.ensemble import Ensemble


def lines(points, separator=" "):
    return "".join(separator.join(map(str, point)) + "\n" for point in points)


def markups(points, labels="abcde", **fields):
    controls = [{"label": n, "position": p} for n, p in zip(labels, points.tolist(), strict=True)]
    return json.dumps({"markups": [{"controlPoints": controls, **fields}]}, indent=1)


def fcsv(points):
    rows = [["id", *point, 0, 0, 0, 1, 1, 1, 0, "", "", "", 2, 0] for point in points * [-1, -1, 1]]
    return "# Markups fiducial file version = 5.0\n# CoordinateSystem = RAS\n" + lines(rows, ",")


WRITERS = {
    "a.tps": lambda p: f"LM3=5\n{lines(p * 2)}ID=a\nSCALE=0.5\n",
    "a.nts": lambda p: f'" comment\n1 1L 15 1 999 DIM=3\na\n{lines(p)}',
    "a.txt": lambda p: (
        f"[individuals]\n1\n[landmarks]\n5\n[dimensions]\n3\n[names]\na\n[rawpoints]\n{lines(p)}"
    ),
    "a.particles": lines,
    "a.mrk.json": markups,
    "a.fcsv": fcsv,
    "a.csv": lambda p: "x,y,z\n" + lines(p, ","),
    "long.csv": lambda p: (
        "specimen,landmark,x,y,z\n" + lines([["a", at + 1, *p[at]] for at in (4, 2, 0, 1, 3)], ",")
    ),
    "wide.csv": lambda p: lines(
        [["id", *(f"{axis}{at}" for at in range(5) for axis in "xyz")], ["a", *p.ravel()]], ","
    ),
}
SAVINGS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\n"),
}


def shape(seed=0):
    return np.random.default_rng(seed).normal(size=(5, 3)).round(4) * 64


@pytest.fixture
def save(tmp_path):
    def write(name, text):
        path = tmp_path / "crâne" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_back_what_was_written(save, name, saving):
    for seed in range(3):
        path = save(
            "a" + name[name.index(".") :].upper(), SAVINGS[saving](WRITERS[name](shape(seed)))
        )
        ensemble = read_ensemble([path])
        assert ensemble.names == ["a"]
        assert ensemble.points[0] == pytest.approx(shape(seed))


@pytest.mark.parametrize("name", [name for name in WRITERS if "json" not in name])
def test_decimal_commas_give_the_same_points(save, name):
    path = save(name, WRITERS[name](shape()).replace(",", ";").replace(".", ","))
    assert read_ensemble([path]).points[0] == pytest.approx(shape())


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_refused_by_name_or_gives_no_wrong_number(save, name):
    random, text, refused = np.random.default_rng(1), WRITERS[name](shape()), 0
    for at in random.integers(len(text), size=50):
        path = save(name, text[:at] + random.choice(list('q\0="[é_')) + text[at:])
        try:
            points = read_ensemble([path]).points[0]
        except InputError as error:
            assert name in str(error)
            refused += 1
            continue
        assert np.all(np.isclose(points, shape()) | np.isnan(points)), path.read_text()
    assert refused


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_lost_a_line_never_joins_a_whole_one_wrongly(save, name):
    whole = save("whole.particles", lines(shape()))
    rows = WRITERS[name](shape()).splitlines(keepends=True)
    for lost in [at for at, row in enumerate(rows) if "SCALE" not in row]:
        try:
            ensemble = read_ensemble([whole, save(name, "".join(rows[:lost] + rows[lost + 1 :]))])
        except InputError:
            continue
        assert ensemble.points[1] == pytest.approx(shape())


def test_tps_gaps_curves_and_absent_scales(save):
    record = "LM=2\n-1 -1\n2 4\nCURVES=1\nPOINTS=3\n0 0\n2 2\n4 4\nIMAGE=C:\\x\\{}.jpg\nID={}\n"
    text = record.format("a", 0) + "SCALE=0.5\n" + record.format("b", 1)
    ensemble = read_ensemble([save("a.tps", text)])
    assert (ensemble.names, ensemble.unscaled) == (["a.jpg", "b.jpg"], ["b.jpg"])
    assert np.array_equal(ensemble.points[0, :2], [[np.nan] * 2, [1, 2]], equal_nan=True)
    assert ensemble.links.tolist() == [[2, 3], [3, 4]]


def test_nts_numbers_may_run_together(save):
    path = save("a.nts", "1 1 8 1 -9.0\n0.1-0.2-0.3 0.4 0.5 0.6-9.0-9.0\n")
    expected = [[0.1, -0.2], [-0.3, 0.4], [0.5, 0.6], [np.nan] * 2]
    assert np.array_equal(read_ensemble([path]).points[0], expected, equal_nan=True)


def test_nts_that_could_be_flat_or_solid_is_refused(save):
    with pytest.raises(InputError, match="add DIM=2 or DIM=3"):
        read_ensemble([save("a.nts", "1 1 12 0\n1 2 3 4 5 6 7 8 9 1 2 3\n")])


def test_unplaced_markups_are_missing(save):
    text = markups(shape()).replace('"label": "b"', '"positionStatus": "undefined"')
    paths = [save("a.mrk.json", text), save("b.fcsv", fcsv(shape()).replace(",2,0\n", ",0,0\n", 1))]
    assert np.argwhere(np.isnan(read_ensemble(paths).points[..., 0])).tolist() == [[0, 1], [1, 0]]


def test_named_points_are_matched_and_ras_is_converted(save):
    other = markups(shape()[::-1] * [-1, -1, 1], "edcba", coordinateSystem="RAS")
    ensemble = read_ensemble([save("a.mrk.json", markups(shape())), save("b.mrk.json", other)])
    assert ensemble.points[1] == pytest.approx(shape())
    assert len(ensemble.notes) == 2


def test_a_specimen_with_another_count_is_named(save):
    paths = [save(f"{n}.particles", lines(shape()[: 4 if n == "a" else 5])) for n in "abc"]
    with pytest.raises(InputError, match="a has 4 points"):
        read_ensemble(paths)


@pytest.mark.parametrize("limit", ["MOST_FILE_BYTES", "MOST_POINTS"])
def test_input_past_a_limit_is_refused(save, monkeypatch, limit):
    monkeypatch.setattr(files, limit, 4)
    with pytest.raises(InputError, match="limit"):
        read_ensemble([save("a.particles", lines(shape()))])


THREE = Ensemble(["007", "B.tif", "c"], np.zeros((3, 4, 2)), point_names=list("pqrs"))


def test_covariates_join_by_name_as_a_spreadsheet_spells_it(save):
    joined = join_covariates(THREE, save("a.csv", "Study\n\nsex;id;\nm;b;\nf;7;\nf;z;\n"))
    assert joined.covariates == {"sex": ["f", "m", ""]}
    assert joined.notes == ["a.csv has no row for c."]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,sex\nc,f\nc,m\n", "lines 2 and 3 disagree"),
        ("id,sex\nx,f\n", "no column holds"),
        ("c,f\n7,m\n", "add a row of titles"),
        ("id,twin\nc,7\n7,c\n", "could both be"),
    ],
)
def test_doubtful_covariates_are_refused(save, text, cause):
    with pytest.raises(InputError, match=cause):
        join_covariates(THREE, save("a.csv", text))


@pytest.mark.parametrize("text", ["A,B\n1,2\n3,2\n", "p,q\nq,r\n", "before,slide,after\n1,2,3\n"])
def test_links_come_from_numbers_names_or_sliders(save, text):
    assert read_links(save("a.csv", text), THREE).links.tolist() == [[0, 1], [1, 2]]


def test_links_counted_from_zero_are_refused(save):
    with pytest.raises(InputError, match="from 1 to 4"):
        read_links(save("a.csv", "0,1\n"), THREE)


REFUSED = {
    "dolphins": "needs the same points",
    "other-formats": "127 rows of 200 values are promised, but 25320",
    "momit_nts_RohlfArchieWingOutlines.nts": "127 rows of 200 values are promised, but 25320",
    "momit_tpsdig_allo1.tps": "announces 4 curves but has 3",
    "raw_with_missing": "announces 3 curves but has 4",
    "Basse-Muller_2000-3.19_C.tps": "announces 3 curves but has 4",
    "published.json": "not a markups file",
    ".csv": "no columns of coordinates",
    ".vtk": "not a landmark file",
    "LICENSE": "not a landmark file",
}


def test_every_real_file_and_folder_opens_or_is_refused_for_its_cause(data):
    paths = sorted((data / "landmarks").rglob("*"))
    assert len(paths) > 200
    for path in paths:
        if cause := REFUSED.get(path.name, REFUSED.get(path.suffix)):
            with pytest.raises(InputError, match=cause):
                read_ensemble([path])
        else:
            assert np.isfinite(read_ensemble([path]).points).mean() > 0.9


@pytest.mark.parametrize(
    ("landmarks", "table", "column"),
    [
        ("callosum", "callosum/subjects.csv", "phenotype"),
        ("guenon-skulls", "guenon-skulls/specimens.csv", "species"),
        ("trilobites", "trilobites/meta_landmark_trilobite_cephala.csv", "has_scale"),
        ("dolphins/dolphin-crania-unscaled.TPS", "dolphins/dolphin-crania-data.csv", "river"),
    ],
)
def test_real_tables_have_a_row_for_every_specimen(data, landmarks, table, column):
    ensemble = read_ensemble([data / "landmarks" / landmarks])
    assert all(join_covariates(ensemble, data / "landmarks" / table).covariates[column])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,depth\n1,2,3\n4,5,6\n7,8,0\n", "may be a third coordinate"),
        ("label,x,y\na,1,2\nb,4,5\nc,7,0\nTotal,12,7\n", "summary"),
        ("1,5,6\n2,7,1\n3,0,0\n", "may number the points"),
    ],
)
def test_an_ambiguous_table_is_refused(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_ensemble([save("a.csv", text)])


def test_points_are_matched_by_name_whatever_its_case(save):
    text = "specimen,landmark,x,y\na,tip,1,2\na,base,3,4\na,side,5,7\n"
    ensemble = read_ensemble([save("a.csv", text + "b,Base,3,4\nb,Tip,1,2\nb,Side,5,7\n")])
    assert ensemble.points[1].tolist() == [[1, 2], [3, 4], [5, 7]]
    assert list(ensemble.point_names) == ["tip", "base", "side"]
