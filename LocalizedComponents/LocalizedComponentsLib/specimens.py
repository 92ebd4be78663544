"""The half of the Logic that holds the specimens and the settings."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import slicer

from LocalizedComponentsLib.specimen_nodes import add_landmarks, read_nodes
from osteoshape.errors import InputError
from osteoshape.io.covariates import join_covariates
from osteoshape.io.files.reading import FilePath
from osteoshape.io.landmarks import read_links
from osteoshape.scene.jobs.components import EnsembleJob, carry
from osteoshape.scene.nodes import Node, Scene, is_a
from osteoshape.scene.storage.ensembles import (
    join_table,
    load_ensemble,
    markups_ensemble,
    store_ensemble,
)
from osteoshape.scene.storage.parameters import (
    get_parameter,
    load_fields,
    module_node,
    set_parameters,
    store_fields,
)
from osteoshape.shapes.ensemble import BY_CHOICE, Ensemble
from osteoshape.shapes.options import ComponentOptions, CorrespondenceOptions, Policy
from osteoshape.shapes.screening import Problem, find_problems, screen
from osteoshape.shapes.screening.repair import with_specimens
from osteoshape.shapes.statistics.design import own_columns
from osteoshape.worker import FunctionJob, run_job

MODULE_NAME = "LocalizedComponents"


class SpecimensLogic:
    def __init__(self, scene: Scene = None) -> None:
        self.scene = slicer.mrmlScene if scene is None else scene
        self._read_from: Node = None
        self._read: tuple[Ensemble, list[Problem]] | None = None

    def getParameterNode(self) -> Node:
        return module_node(self.scene, MODULE_NAME)

    def loadSpecimens(self, paths: FilePath | Sequence[FilePath], label: int | None = None) -> None:
        """Open landmark files, meshes or label maps, or folders of them."""
        [ensemble] = run_job(self.createFilesJob(paths, label))
        self.setEnsemble(ensemble)

    def setSpecimens(self, nodes: Sequence[Node], segment: str | None = None) -> None:
        """Copy point lists or curves, or models and segmentations, as they are now."""
        [ensemble] = run_job(self.createNodesJob(nodes, segment))
        self.setEnsemble(ensemble)

    def createFilesJob(
        self, paths: FilePath | Sequence[FilePath], label: int | None = None
    ) -> EnsembleJob:
        listed = [paths] if isinstance(paths, str | PathLike) else paths
        return EnsembleJob(
            [Path(path).absolute() for path in listed], self._matching(), label, self.getBones()
        )

    def createNodesJob(self, nodes: Sequence[Node], segment: str | None = None) -> EnsembleJob:
        bones = self.getBones()
        return EnsembleJob(read_nodes(nodes, segment, bones), self._matching(), bones=bones)

    def setBones(self, bones: Sequence[str]) -> None:
        """Name several bones that each specimen has, by segment, label or a word in its name."""
        set_parameters(self.getParameterNode(), bones=list(bones))

    def getBones(self) -> list[str]:
        return get_parameter(self.getParameterNode(), "bones") or []

    def setEnsemble(self, ensemble: Ensemble) -> None:
        store_ensemble(self.getParameterNode(), ensemble)

    def getEnsemble(self) -> Ensemble | None:
        return self._specimens()[0] if self.getParameterNode().HasParameter("names") else None

    def getProblems(self) -> list[Problem]:
        return self._specimens()[1] if self.getEnsemble() else []

    def resolveProblems(self, policy: Policy) -> None:
        """Treat faulty landmarks by "estimate", "exclude-specimens", "exclude-points" or "keep"."""
        self.setEnsemble(screen(self._ensemble(), policy))

    def leaveOut(self, name: str) -> None:
        ensemble = self._ensemble()
        if name not in ensemble.names or len(ensemble.names) < 3:
            raise InputError(f"{name} is not among the specimens, or fewer than two would be left")
        kept = with_specimens(ensemble, np.array(ensemble.names) != name)
        fits = [
            replace(f, status="left out", remark=BY_CHOICE) if f.name == name else f
            for f in kept.fits
        ]
        self.setEnsemble(
            replace(kept, fits=fits, notes=[*kept.notes, f"Left out: {name} {BY_CHOICE}."])
        )

    def carryLandmarks(self, nodes: Sequence[Node]) -> list[Node]:
        """Carry point lists from some specimens, or from the mean, to every open surface."""
        [landmarks] = run_job(self.createCarryJob(nodes))
        return self.addLandmarks(landmarks)

    def createCarryJob(self, nodes: Sequence[Node]) -> FunctionJob[Ensemble]:
        if not nodes:
            raise InputError("choose the point lists to carry")
        return FunctionJob(carry, self._ensemble(), markups_ensemble(nodes))

    def addLandmarks(self, landmarks: Ensemble) -> list[Node]:
        return add_landmarks(self.scene, landmarks)

    def joinCovariates(self, source: FilePath | Node) -> None:
        """Add the columns of a CSV file, a workbook or a table node, by the specimens' names."""
        if is_a(source, "vtkMRMLTableNode"):
            self.amendEnsemble(join_table(self._ensemble(), source))
        else:
            self.amendEnsemble(*run_job(self.createCovariatesJob(source)))

    def loadLinks(self, path: FilePath) -> None:
        self.amendEnsemble(*run_job(self.createLinksJob(path)))

    # Files are read in jobs, since only the worker has the library for workbooks.

    def createCovariatesJob(self, path: FilePath) -> FunctionJob[Ensemble]:
        return FunctionJob(join_covariates, self._ensemble(), Path(path).absolute())

    def createLinksJob(self, path: FilePath) -> FunctionJob[Ensemble]:
        return FunctionJob(read_links, Path(path).absolute(), self._ensemble())

    def setGroup(self, column: str | None) -> None:
        if column and column not in (known := self._ensemble().covariates):
            raise InputError(f"there is no covariate {column!r}, only {list(known)}")
        set_parameters(self.getParameterNode(), group=column or None)

    def getGroup(self) -> str | None:
        column, ensemble = get_parameter(self.getParameterNode(), "group"), self.getEnsemble()
        return column if ensemble and column in ensemble.covariates else None

    def setTests(
        self, test: Sequence[str] = (), adjust: Sequence[str] = (), paired: str | None = None
    ) -> None:
        """Name more columns to test, those to adjust for, and the one that names individuals."""
        known = self.getColumns()
        if unknown := [each for each in (*test, *adjust, paired) if each and each not in known]:
            raise InputError(f"there is no covariate {unknown[0]!r}, only {known}")
        set_parameters(self.getParameterNode(), test=list(test), adjust=list(adjust), paired=paired)

    def getTests(self) -> tuple[list[str], list[str], str | None]:
        """What `setTests` was given, as far as the open specimens have those columns."""
        node, known = self.getParameterNode(), self.getColumns()
        test, adjust = (
            [c for c in get_parameter(node, role) or () if c in known]
            for role in ("test", "adjust")
        )
        paired = get_parameter(node, "paired")
        return test, adjust, paired if paired in known else None

    def getColumns(self) -> list[str]:
        ensemble = self.getEnsemble()
        return [*ensemble.covariates, *own_columns(ensemble)] if ensemble else []

    def setOptions(self, options: ComponentOptions | CorrespondenceOptions) -> None:
        store_fields(self.getParameterNode(), options)

    def getOptions(self) -> ComponentOptions:
        return load_fields(self.getParameterNode(), ComponentOptions)

    def setRegionsNode(self, node: Node) -> None:
        """Take regions from a point list or a segmentation on the current model's mean."""
        self._refer("regions", node)

    def getRegionsNode(self) -> Node:
        return self.getParameterNode().GetNodeReference("regions")

    def amendEnsemble(self, ensemble: Ensemble) -> None:
        """Keep an ensemble whose points, and so whose problems, are as they were."""
        problems = self.getProblems()
        self.setEnsemble(ensemble)
        self._read = ensemble, problems
        self._read_from = self.getParameterNode().GetNodeReference("data")

    def _matching(self) -> CorrespondenceOptions:
        return load_fields(self.getParameterNode(), CorrespondenceOptions)

    def _refer(self, role: str, node: Node) -> None:
        self.getParameterNode().SetNodeReferenceID(role, node and node.GetID())

    def _ensemble(self) -> Ensemble:
        if (ensemble := self.getEnsemble()) is None:
            raise InputError("open the specimens first")
        return ensemble

    def _specimens(self) -> tuple[Ensemble, list[Problem]]:
        """Screening is too slow for every refresh, and each new ensemble gets a new data node."""
        node = self.getParameterNode()
        if self._read is None or node.GetNodeReference("data") is not self._read_from:
            ensemble = load_ensemble(node)
            self._read = ensemble, find_problems(ensemble)
            self._read_from = node.GetNodeReference("data")
        return self._read
