"""An analysis in the scene: a parameter node that its shape model refers to."""

from dataclasses import dataclass
from typing import Self

from osteoshape.arrays import Floats, Ints
from osteoshape.scene.array_store import load_array, remove_arrays
from osteoshape.scene.component_jobs import AnalysisJob, Findings, Projected, Rows
from osteoshape.scene.ensembles import load_ensemble, load_indices, store_ensemble
from osteoshape.scene.nodes import Node, modifying, remove_node
from osteoshape.scene.parameters import (
    add_parameter_node,
    get_parameter,
    load_fields,
    set_parameters,
    store_fields,
)
from osteoshape.scene.tables import Cell, add_table, write_row
from osteoshape.shapes.options import ComponentOptions

ROLE = "results"
TABLES = ("scores", "components", "tests", "projected")
_PROJECTED = "projected_scores"


@dataclass(frozen=True)
class Results:
    """It has its own copy of the specimens and settings, so later changes cannot falsify it."""

    node: Node

    @classmethod
    def create(cls, model: Node, job: AnalysisJob, findings: Findings) -> Self:
        node = add_parameter_node(
            model.GetScene(),
            f"{model.GetName()} analysis",
            group=job.group,
            groups=findings.groups,
            remarks=findings.remarks,
            errors=findings.errors,
        )
        model.SetNodeReferenceID(ROLE, node.GetID())
        store_fields(node, job.options)
        store_ensemble(node, job.ensemble, regions=job.regions, **findings.arrays)
        for role, rows in findings.tables.items():
            _set_table(model, role, rows)
        return cls(node)

    def job(self) -> AnalysisJob:
        return AnalysisJob(
            load_ensemble(self.node),
            load_fields(self.node, ComponentOptions),
            get_parameter(self.node, "group"),
            load_indices(self.node, "regions"),
        )

    @property
    def locality(self) -> Floats:
        return self._array("locality")

    @property
    def corrected_p(self) -> Floats | None:
        return load_array(self.node, "corrected_p")

    @property
    def scores(self) -> Floats:
        return self._array("scores")

    @property
    def distances(self) -> Floats:
        return self._array("distances")

    @property
    def links(self) -> Ints | None:
        return load_indices(self.node, "links")

    @property
    def errors(self) -> dict[str, list[float]]:
        return dict(get_parameter(self.node, "errors"))

    @property
    def remarks(self) -> list[str]:
        return list(get_parameter(self.node, "remarks"))

    @property
    def projected(self) -> list[list[float]]:
        return get_parameter(self.node, _PROJECTED) or []

    def scores_by_group(self) -> dict[str, Floats]:
        codes, scores = load_indices(self.node, "group_codes"), self.scores
        if codes is None:
            return {"Specimens": scores}
        names = dict(enumerate(get_parameter(self.node, "groups"))) | {-1: "In no group"}
        return {name: scores[codes == code] for code, name in names.items() if code in codes}

    def _array(self, name: str) -> Floats:
        array = load_array(self.node, name)
        assert array is not None
        return array


def add_projection(model: Node, projected: Projected) -> None:
    _set_table(model, "projected", projected.rows)
    model.GetNodeReference("projected").SetDescription("\n".join(projected.notes))
    if results := model.GetNodeReference(ROLE):
        set_parameters(results, **{_PROJECTED: projected.scores})


def remove_with_results(model: Node) -> None:
    if results := model.GetNodeReference(ROLE):
        remove_arrays(results)
    for role in (ROLE, *TABLES):
        remove_node(model.GetNodeReference(role))
    remove_node(model)


def _set_table(model: Node, role: str, rows: Rows) -> None:
    titles = [str(title) for title in rows[0]]
    cells = [dict(zip(titles, map(_cell, row), strict=True)) for row in rows[1:]]
    remove_node(model.GetNodeReference(role))
    table = add_table(model.GetScene(), f"{model.GetName()} {role}", cells[0])
    with modifying(table):
        for index, row in enumerate(cells):
            write_row(table, index, row)
    model.SetNodeReferenceID(role, table.GetID())


def _cell(value: str | float) -> Cell:
    return str(value) if isinstance(value, str) else float(value)
