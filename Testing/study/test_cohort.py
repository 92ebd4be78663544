"""A study's summary, of motions whose curves are known in closed form."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_rel

from osteoshape.errors import InputError
from osteoshape.io.output.cohort import read_curve_table, read_members
from osteoshape.registration.fit import Review, Status
from osteoshape.workflows.study.names import aliases_of, name_trials
from Testing.support.studies import JOINT, Study, column

PERCENT = np.arange(101)
RAMP = np.linspace(0, 10, 6)


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


def test_cycles_weigh_the_same_in_a_trial_and_trials_in_a_subject(study):
    frames = np.arange(3, 40)
    phase = np.interp(frames, [5, 15, 31], [0, 1, 2])
    study.add("a1", 0 * frames, 4 * phase, {"strike": [5, 15, 31]}, first=3, subject="a")
    study.add("a2", 0 * RAMP, RAMP, {"strike": [0, 5]}, subject="a")
    study.add("b", 0 * RAMP, RAMP + 7, {"strike": [1, 3]}, subject="b")
    tables, share = study.summary().tables, PERCENT / 100
    second = column(tables["curves-by-cycle"], "value", curve="y_mm", trial="a1", cycle=2)
    assert second == pytest.approx(4 + 4 * share)
    a, b = (2 + 4 * share + 10 * share) / 2, 9 + 4 * share
    assert column(tables["curves-by-subject"], "value", curve="y_mm") == pytest.approx([*a, *b])
    assert column(tables["curves-by-group"], "mean", curve="y_mm") == pytest.approx((a + b) / 2)
    sd = column(tables["curves-by-group"], "sd", curve="y_mm")
    assert sd == pytest.approx(np.abs(a - b) / 2**0.5, abs=1e-4)
    assert study.summary().notes == []
    whole = study.summary(cycle="none").tables["curves-by-subject"]
    assert column(whole, "value", curve="y_mm", subject="b") == pytest.approx(7 + 10 * share)


def test_a_loop_against_an_angle_keeps_its_two_directions_apart(study):
    phase = np.linspace(0, 4 * np.pi, 161)
    study.add("squat", 40 - 40 * np.cos(phase), 3 * np.sin(phase))
    table = study.summary(against="turn_x").tables["curves-by-group"]
    for way, sign in ("rising", 1), ("falling", -1):
        x, mean = (column(table, key, curve="y_mm", phase=way) for key in ("x", "mean"))
        assert (x[0], x[-1]) == (0, 80)
        assert mean == pytest.approx(sign * 3 * np.sqrt(1 - (x / 40 - 1) ** 2), abs=0.02)


def test_paired_conditions_differ_where_they_were_made_to(study, tmp_path):
    extra = 2 + 0.1 * np.arange(6)
    for n in range(6):
        for group, shifts in ("<b>", RAMP + 9 * n), ("=$a", RAMP + 9 * n + extra[n] * (RAMP > 7)):
            study.add(f"{n}{group[1]}", RAMP, shifts, subject=f"s{n}", group=group)
    study.add("alone", RAMP, RAMP, subject="s9", group="<b>")
    summary = study.summary()
    table = summary.tables["comparisons"]
    assert set(table["design"]) == {"paired"}
    assert column(table, "p", curve="y_mm") == pytest.approx([1] * 61 + [2 / 64] * 40, abs=1e-4)
    assert set(table["curve"][table["p_all"] <= 0.05]) == {"y_mm"}
    t = ttest_rel(0 * extra, extra).statistic
    assert column(table, "t", curve="y_mm", x=100) == pytest.approx(t, abs=1e-3)
    assert summary.notes == [
        "Comparing '<b>' and '=$a' leaves out those who lack one of the two: s9."
    ]

    summary.write_files(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "61 to 100" in page and "<b>" not in page and "hbm.1058" in page
    assert "Of 13 trials, 13 contributed, from 7 subjects" in page
    with (tmp_path / "out/cohort.csv").open(encoding="utf-8") as file:
        row = next(r for r in csv.DictReader(file) if (r["curve"], r["percent"]) == ("y_mm", "50"))
    assert (row["group"], row["n"], row["trial:1b"], row["trial:1$"]) == ("<b>", "7", "14", "")


def test_each_trial_that_adds_nothing_is_named_with_its_own_cause(study):
    def doubted(frames):
        return lambda f: (
            replace(f, status=Status.DOUBTFUL, reason="blurred") if f.frame in frames else f
        )

    strikes = {"strike": [0, 3]}
    study.add("sound", RAMP, RAMP, strikes, doubted([1]))
    study.add("unmarked", RAMP, RAMP, {"lift": [2]})
    study.add("once", RAMP, RAMP, {"strike": [2]})
    study.add("rejected", RAMP, RAMP, strikes, lambda fit: fit.reviewed(Review.REJECTED))
    study.add(
        "accepted", RAMP, RAMP, strikes, lambda f: doubted(range(6))(f).reviewed(Review.ACCEPTED)
    )
    study.add("late", RAMP, RAMP, strikes, doubted(range(4)))
    study.add("renamed", RAMP, RAMP, strikes)
    for file in (study.folder / "trials/renamed").glob("*.csv"):
        file.write_text(file.read_text().replace("arm", "Arm"))
    table = study.summary().tables["omissions"]
    trials, causes = (column(table, key, joint=JOINT, curve="y_mm") for key in ("trial", "cause"))
    assert dict(zip(trials, causes, strict=True)) == {
        "unmarked": "it has no event strike, only lift",
        "once": "it has one strike, and a cycle needs two",
        "rejected": "no frame is ok for both bones: arm is rejected in review in 6 of 6 frames",
        "late": "no frame of its cycles (0–3) counts: it was tracked in frames 0–5; "
        "arm is doubtful in 4 of 6 frames (blurred)",
        "renamed": "it has no bone named arm, only base, Arm",
    }


def test_a_missed_event_is_doubted_and_a_misspelt_one_refused(study):
    study.add("walk", np.arange(13), np.arange(13), {"strike": [0, 4, 12]})
    assert "frames 4–12 is 2.0 times as long" in study.summary().notes[0]
    study.summary(cycle="Strike", against=f"{JOINT}:y_mm").check_options()
    with pytest.raises(InputError, match="no trial has the event strik; they have strike"):
        study.summary(cycle="strik").check_options()
    with pytest.raises(InputError, match="no trial has the curve flexion; they have turn_x_deg"):
        study.summary(against="flexion").check_options()


def test_a_trial_that_is_zeroed_otherwise_is_pointed_out(study):
    for name in "ab":
        study.add(
            name, RAMP, RAMP, notes=["Angles and positions are zero in the posture of the CT."]
        )
    assert study.summary().notes == []
    study.add("c", RAMP, RAMP)
    assert study.summary().notes == ["These trials are not zeroed as the others are: c."]


def test_only_measured_ok_frames_away_from_gimbal_lock_count(tmp_path):
    rows = "0,j,ok,0,1,0", "1,j,doubtful,0,2,0", "2,j,lost,0,,0", "3,j,ok,1,4,0", "4,j,ok,0,5,1"
    path = tmp_path / "kinematics.csv"
    path.write_text("\n".join(["frame,joint,status,filled,flexion_deg,gimbal_lock", *rows]))
    np.testing.assert_equal(
        read_curve_table(path).curves, {("j", "flexion_deg"): [1, *[np.nan] * 4]}
    )


def test_groups_are_joined_by_name_from_a_spreadsheet(tmp_path):
    path = tmp_path / "groupes é.CSV"
    path.write_bytes("\ufeffStudy\r\n\r\ntrial;age;arm;\r\nB.toml;61,5;é;\r\na;70;x;\r\n".encode())
    assert read_members(path, ["a", "b"], "arm") == {"a": (("x", ""), ""), "b": (("é", ""), "")}
    with pytest.raises(InputError, match="one of its columns: age, arm"):
        read_members(path, ["a", "b"])
    with pytest.raises(InputError, match="gives no arm for c"):
        read_members(path, ["a", "c"], "arm")


def test_subjects_groups_and_conditions_are_known_by_their_titles(tmp_path):
    (path := tmp_path / "groups.csv").write_text(
        "Subject ID,Trial,Age,Condition,Group\n7,a,61,walk,ACL\n7,b,61,run,ACL\n"
    )
    assert read_members(path, ["a", "b"])["b"] == (("ACL", "run"), "7")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("b,n/a,s1", "gives no group for b"),
        ("b,Intact,s1", "'intact' and 'Intact' differ only in case"),
        ("b,intact,S1", "'s1' and 'S1' differ only in case"),
    ],
)
def test_a_slip_in_the_table_does_not_make_a_group_or_a_subject(tmp_path, row, words):
    (tmp_path / "groups.csv").write_text(f"trial,group,subject\na,intact,s1\n{row}\n")
    with pytest.raises(InputError, match=words):
        read_members(tmp_path / "groups.csv", ["a", "b"])


def test_a_table_for_a_whole_study_serves_a_part_of_it_and_lends_no_other_persons_row(tmp_path):
    table = tmp_path / "groups.csv"
    table.write_text("trial,group\ns1/walk,ACL\ns2/walk,control\ns2/run,control\nhop,ACL\n")

    def groups(*files):
        named = name_trials([tmp_path / file for file in files])
        members = read_members(table, list(named), aliases=aliases_of(named))
        return {name: member[0][0] for name, member in members.items()}

    found = groups("s1/walk.toml", "s2/run.toml", "s1/hop.toml")
    assert found == {"walk": "ACL", "run": "control", "hop": "ACL"}
    with pytest.raises(InputError, match="no group for run"):
        groups("s1/walk.toml", "s1/run.toml")
