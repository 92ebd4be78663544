"""What the panel and the Python console call. `docs/tutorials/components.md` is its manual."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from LocalizedComponentsLib import display, plots, results
from LocalizedComponentsLib.regions import drawn_regions
from LocalizedComponentsLib.results import Results
from LocalizedComponentsLib.shown_shape import Deformation, Look, in_space, show_legend
from LocalizedComponentsLib.specimen_nodes import FOLDER, add_whole_bone
from LocalizedComponentsLib.specimens import SpecimensLogic
from osteoshape.arrays import Ints
from osteoshape.errors import InputError
from osteoshape.io.files.reading import FilePath
from osteoshape.io.models.shape_models import read_shape_model as read_model_file
from osteoshape.io.models.shape_models import write_shape_model
from osteoshape.scene.charts import remove_chart
from osteoshape.scene.folders import put_in_folder
from osteoshape.scene.jobs.components import (
    AnalysisJob,
    EnsembleJob,
    Projected,
    SceneAnalysis,
    project,
)
from osteoshape.scene.nodes import Node, describe, is_a, removed_on_failure
from osteoshape.scene.storage.array_store import has_arrays
from osteoshape.scene.storage.parameters import load_fields, store_fields
from osteoshape.scene.storage.shape_models import add_shape_model, read_shape_model
from osteoshape.shapes.model import ShapeModel
from osteoshape.shapes.options import DesignOptions
from osteoshape.worker import FunctionJob, run_job
from osteoshape.workflows.shapes.components import save_meshes


class LocalizedComponentsLogic(SpecimensLogic):
    """Finds and shows the components of an ensemble. All its state is in the scene's nodes."""

    # Finding components

    def analyse(self) -> Node:
        """Find the components. Returns the new model node, which becomes the current one."""
        job = self.createJob()
        [findings] = run_job(job)
        return self.addAnalysis(job, findings)

    def createJob(self) -> AnalysisJob:
        design = DesignOptions(self.getGroup(), *self.getTests())
        return AnalysisJob(self._ensemble(), self.getOptions(), design, self._regions())

    def addAnalysis(self, job: AnalysisJob, findings: SceneAnalysis) -> Node:
        node = add_shape_model(self.scene, f"{job.options.method} model", findings.model)
        put_in_folder((FOLDER, node.GetName()), node)
        with removed_on_failure(lambda: results.remove_with_results(node)):
            Results.create(node, job, findings)
        self.setModelNode(node)
        return node

    # Models

    def setModelNode(self, node: Node) -> None:
        """Make this shape model node the current one, and show a copy of it."""
        model = read_shape_model(node)
        if node is not None and model is None:
            raise InputError(f"{describe(node)} is not a shape model")
        owner, previous = self.getParameterNode(), self.getModelNode()
        self._refer("model", node)
        found = self.getResults()
        first = found.parting_component if found else 0
        store_fields(owner, replace(self.getLook(), component=first, deviations=0.0, paint=""))
        if model is None or previous is None or _point_count(previous) != _point_count(node):
            self._refer("warpMesh", None)
        if not found:
            remove_chart(owner.GetNodeReference(plots.ROLE))
        if model is None:
            display.clear(owner)
            return
        node.SetDisplayVisibility(False)
        self.setLook(self.getLook())

    def getModelNode(self) -> Node:
        return self.getParameterNode().GetNodeReference("model")

    def getShapeModel(self) -> ShapeModel | None:
        return read_shape_model(self.getModelNode())

    def getResults(self) -> Results | None:
        """The scores and tests, or None if the model came from a file or they were deleted."""
        node = self._part(results.ROLE)
        return Results(node) if node is not None and has_arrays(node) else None

    def getTable(self, kind: str) -> Node:
        """The "scores", "components", "tests" or "projected" table, or None."""
        return self._part(kind)

    def removeModel(self) -> None:
        if node := self.getModelNode():
            self.setModelNode(None)
            results.remove_with_results(node)

    def loadModel(self, path: FilePath) -> Node:
        node = add_shape_model(self.scene, Path(path).stem, read_model_file(path))
        put_in_folder((FOLDER, node.GetName()), node)
        self.setModelNode(node)
        return node

    def saveModel(self, path: FilePath) -> None:
        write_shape_model(Path(path), self._model())

    # Showing them

    def setLook(self, look: Look) -> None:
        model, found = self._model(), self.getResults()
        if not 0 <= look.component < len(model.components):
            raise InputError(f"the components are numbered 0 to {len(model.components) - 1}")
        paints = found.paints() if found else {}
        store_fields(self.getParameterNode(), look)
        links = found.links if found else None
        display.show(self.getParameterNode(), model, links, look, paints.get(look.paint))

    def showLegend(self) -> None:
        """Make it anew: a saved scene lacks it, and so does a view that is newer than it."""
        show_legend(self.getParameterNode(), self.getLook(), anew=True)

    def getLook(self) -> Look:
        return load_fields(self.getParameterNode(), Look)

    def setWarp(self, mesh: Node, landmarks: Node) -> None:
        """Show a copy of a model that follows its landmarks. Two Nones remove it."""
        if mesh is not None:
            model = self._model()
            display.warp(mesh, landmarks, model, Deformation.of(model, self.getLook().component))
            mesh.SetDisplayVisibility(False)
            landmarks.SetDisplayVisibility(False)
        self._refer("warpMesh", mesh)
        self._refer("warpLandmarks", landmarks)
        self.setLook(self.getLook())

    def getShownNode(self, role: str = "shape") -> Node:
        """The model that shows the "shape", "arrows", "links" or "warp", or None."""
        return self.getParameterNode().GetNodeReference(role)

    def getChart(self, kind: str = "scores", against: int = 1) -> Node:
        """The "scores", "locality" or "errors" plot, for the shown component."""
        owner, component = self.getParameterNode(), self.getLook().component
        chart = plots.plot(owner, kind, self._model(), self._results(), component, against)
        put_in_folder((FOLDER,), chart)
        return chart

    # New specimens, and export

    def project(self, specimens: FilePath | Sequence[FilePath | Node]) -> Node:
        """Score files or nodes on the model. The table replaces the last such table."""
        if isinstance(specimens, Sequence) and specimens and is_a(specimens[0], "vtkMRMLNode"):
            source = self.createNodesJob(specimens)
        else:
            source = self.createFilesJob(specimens)
        [projected] = run_job(self.createProjectJob(source))
        self.addProjection(self.getModelNode(), projected)
        return self.getTable("projected")

    def createProjectJob(self, specimens: EnsembleJob) -> FunctionJob[Projected]:
        return FunctionJob(project, self._model(), specimens)

    def addProjection(self, model: Node, projected: Projected) -> None:
        if model.GetScene() is None:
            raise InputError(f"{describe(model)} was deleted from the scene")
        results.add_projection(model, projected)
        for name, (mesh, errors) in projected.predicted.items():
            add_whole_bone(self.scene, name, mesh, errors)

    def exportResults(self, folder: FilePath) -> None:
        self._results().export(Path(folder), self._model())

    def exportMeshes(self, folder: FilePath) -> None:
        """Write the mean, the modes, the aligned specimens and their transforms."""
        model, ensemble = self._model(), self._ensemble()
        if not np.array_equal(np.asarray(model.faces), np.asarray(ensemble.faces)):
            raise InputError("the model is not of the open specimens: find their components")
        save_meshes(Path(folder), model, ensemble)

    def _model(self) -> ShapeModel:
        if (model := self.getShapeModel()) is None:
            raise InputError("find components, or load a model, first")
        return model

    def _results(self) -> Results:
        if (found := self.getResults()) is None:
            raise InputError("the current model has no analysis in the scene: find components")
        return found

    def _part(self, role: str) -> Node:
        model = self.getModelNode()
        return None if model is None else model.GetNodeReference(role)

    def _regions(self) -> Ints | None:
        if (node := self.getRegionsNode()) is None:
            return None
        model = self.getShapeModel()
        if model is None or model.mean.shape != self._ensemble().points.shape[1:]:
            raise InputError(
                "regions are drawn on the mean of these specimens: find components without first"
            )
        return drawn_regions(node, in_space(model.mean))


def _point_count(node: Node) -> int:
    return int(node.GetPolyData().GetNumberOfPoints())
