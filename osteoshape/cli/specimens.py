"""From a command's inputs to specimens whose points correspond."""

from pathlib import Path

import numpy as np

from osteoshape.cli.console import messages
from osteoshape.io.covariates import join_covariates
from osteoshape.io.input_kinds import are_surfaces
from osteoshape.io.landmarks import read_ensemble
from osteoshape.io.specimens import read_specimens
from osteoshape.shapes.correspondence import correspond
from osteoshape.shapes.correspondence_options import CorrespondenceOptions
from osteoshape.shapes.ensemble import Ensemble
from osteoshape.shapes.group_tests import find_groups


def read_corresponding(
    inputs: list[Path],
    label: int | str | None,
    options: CorrespondenceOptions,
    covariates: Path | None,
    group: str | None,
) -> Ensemble:
    if not are_surfaces(inputs):
        return with_covariates(read_ensemble(inputs), covariates)
    meshes = read_specimens(inputs, label)
    # A mistake in the table should not have to wait for the correspondence.
    named = with_covariates(Ensemble(list(meshes), np.empty((len(meshes), 0, 3))), covariates)
    if group is not None:
        find_groups(named, group)
    with messages.status(f"Putting {len(meshes)} surfaces in correspondence"):
        return with_covariates(correspond(meshes, options), covariates)


def with_covariates(ensemble: Ensemble, path: Path | None) -> Ensemble:
    return join_covariates(ensemble, path) if path else ensemble
