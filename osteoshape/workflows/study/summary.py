"""A study's summary, from its trials' folders: the tables, the figures and the report."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from osteoshape.arrays import Array
from osteoshape.errors import InputError
from osteoshape.io.files.atomic import write_text
from osteoshape.io.files.tables import write_rows
from osteoshape.io.meshes.writer import file_stems
from osteoshape.io.output import study_tables as rows
from osteoshape.kinematics.segmented import doubted_trials
from osteoshape.kinematics.study.groups import (
    Cell,
    Member,
    average_groups,
    average_subjects,
    compare_groups,
)
from osteoshape.kinematics.study.sampling import find_curve, reported_curves, sample_trials
from osteoshape.report.kinematics.cohort import TrialLine, cohort_page, omission_sentences
from osteoshape.report.kinematics.study_charts import draw_groups
from osteoshape.report.methods.study import study_methods
from osteoshape.workflows.record import RECORD, Record
from osteoshape.workflows.study.names import COHORT, FIGURES, TRIALS
from osteoshape.workflows.study.omissions import StudiedTrial, find_omissions
from osteoshape.workflows.study.options import SummaryOptions
from osteoshape.workflows.tracking.names import REPORT

# By name, a trial's "folder", "group", "failure", and any "condition" and "subject".
Listing = Mapping[str, Mapping[str, str]]

_DOUBLE = 1.7  # A cycle that is this much longer than its trial's shortest may be two.


class StudySummary:
    """A failed trial is left out, even if its folder holds an earlier run's results."""

    def __init__(self, folder: Path, listing: Listing, options: SummaryOptions) -> None:
        self._listing, self._options = listing, options
        self._members = {
            name: Member(
                Cell(each["group"], each.get("condition", "")), each.get("subject") or name
            )
            for name, each in listing.items()
        }
        self._trials = {
            name: StudiedTrial.read(folder / TRIALS / each["folder"])
            for name, each in listing.items()
            if not each["failure"]
        }
        self._curves = {
            name: replace(trial.curves, curves=reported_curves(trial.curves.curves))
            for name, trial in self._trials.items()
        }
        bounds = options.bounds([trial.events for trial in self._curves.values()])
        self._names = list(
            dict.fromkeys(k for trial in self._curves.values() for k in trial.curves)
        )
        against = find_curve(options.against, self._names) if options.against else None
        self._samples = sample_trials(self._curves, bounds, against)
        self._subjects = average_subjects(self._samples, self._members)
        self._groups = average_groups(self._subjects)
        self._comparisons, self._test_notes = compare_groups(self._groups)
        self._omissions = find_omissions(self._trials, self._samples)

    def check_options(self) -> None:
        """Refuse an event or a curve that no trial has, which is likely to be misspelt."""
        events = list(dict.fromkeys(k for trial in self._curves.values() for k in trial.events))
        against, kept = (
            self._samples.against,
            "The trials' poses are kept: correct it and run again",
        )
        for name in self._samples.bounds or ():
            if self._trials and name not in events:
                have = ", ".join(events) or "none"
                raise InputError(f"no trial has the event {name}; they have {have}. {kept}")
        if against and self._names and against not in self._names:
            have = ", ".join(dict.fromkeys(curve for _, curve in self._names))
            joints = ", ".join(dict.fromkeys(joint for joint, _ in self._names))
            raise InputError(
                f"no trial has the curve {self._options.against}; they have {have}, "
                f"of {joints}. {kept}"
            )

    @cached_property
    def tables(self) -> dict[str, dict[str, Array]]:
        """By a table's file name without `.csv`, its columns, for `pandas.DataFrame`."""
        return {
            name: {str(title): np.array(cells) for title, *cells in zip(*table, strict=True)}
            for name, table in self._tables().items()
        }

    @cached_property
    def notes(self) -> list[str]:
        """Sentences about what the summary leaves out or assumes."""
        return [*omission_sentences(self._omissions), *self._doubts(), *self._test_notes]

    def write_files(self, folder: Path) -> None:
        samples = self._samples
        by_percent = sample_trials(
            {k: trial.curves for k, trial in self._trials.items()}, samples.bounds
        )
        write_rows(folder / COHORT, rows.cohort_rows(by_percent, self._members))
        for name, table in self._tables().items():
            write_rows(folder / f"{name}.csv", table)
        figures = draw_groups(samples, self._groups, self._comparisons)
        for title, stem in file_stems(figures).items():
            write_text(folder / FIGURES / f"{stem}.svg", figures[title].decode())
        sources = Counter(
            trial.table.source for trial in self._trials.values() if trial.table.bones
        )
        methods = study_methods(samples, self._members, self._comparisons, sources)
        shown = samples, self._groups, self._comparisons, figures, self.notes, methods
        write_text(folder / REPORT, cohort_page(list(map(self._line, self._listing)), *shown))
        record = Record(asdict(self._options), self.notes)
        write_text(folder / RECORD, record.to_json(methods=methods.text))

    def _tables(self) -> dict[str, rows.Rows]:
        return {
            "curves-by-cycle": rows.cycle_rows(self._samples, self._members),
            "curves-by-subject": rows.subject_rows(self._samples, self._subjects),
            "curves-by-group": rows.group_rows(self._samples, self._groups),
            "comparisons": rows.comparison_rows(self._samples, self._comparisons),
            "omissions": self._omission_rows(),
        }

    def _omission_rows(self) -> rows.Rows:
        yield ["trial", "joint", "curve", "phase", "cause"]
        for name, each in self._listing.items():
            if each["failure"]:
                yield [name, "", "", "", f"it failed: {each['failure']}"]
        yield from ([name, *series, cause] for name, series, cause in self._omissions)

    def _line(self, name: str) -> TrialLine:
        listed, trial = self._listing[name], self._trials.get(name)
        return TrialLine(
            name,
            str(self._members[name].cell),
            listed.get("subject", ""),
            f"{TRIALS}/{listed['folder']}/{REPORT}",
            listed["failure"],
            len(trial.curves.frames) if trial else 0,
            trial.table.counted if trial else {},
            trial.curves.cycles(self._samples.bounds) if trial and self._samples.bounds else [],
        )

    def _doubts(self) -> Iterator[str]:
        yield from doubted_trials({name: trial.notes for name, trial in self._trials.items()})
        bounds, trials = self._samples.bounds, self._curves
        if not bounds and not self._options.cycle and any(t.events for t in trials.values()):
            yield (
                "Some trials have events, but most share no cycle, so whole trials are used. "
                "Name the cycle to cut them."
            )
        for name, trial in trials.items():
            lengths = {cycle: cycle[1] - cycle[0] for cycle in trial.cycles(bounds)}
            for (first, last), length in lengths.items():
                if length > _DOUBLE * min(lengths.values()):
                    yield (
                        f"In {name}, the cycle of frames {first:g}–{last:g} is "
                        f"{length / min(lengths.values()):.1f} times as long as another. "
                        "Check for a missed event, or one too many."
                    )
        if self._comparisons and not any(each.get("subject") for each in self._listing.values()):
            yield (
                "Each trial is taken as a different subject. If anyone has several, the p-values "
                "do not hold: give the table of groups a column titled subject."
            )
        sources = {trial.table.source for trial in self._trials.values() if trial.table.bones}
        zeros = {name: trial.zero for name, trial in self._trials.items() if trial.table.bones}
        if len(counts := Counter(zeros.values())) > 1:
            odd = [name for name, zero in zeros.items() if zero != counts.most_common(1)[0][0]]
            yield f"These trials are not zeroed as the others are: {', '.join(odd)}."
        if len(sources) > 1:
            yield f"The trials' poses were not smoothed alike: {'; '.join(sorted(sources))}."
