"""`osteoshape components`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from osteoshape.cli.console import messages, results
from osteoshape.cli.options import output_option
from osteoshape.cli.shapes.shared import (
    Bones,
    Covariates,
    FirstSide,
    Inputs,
    Keep,
    Label,
    LeaveOut,
    Mirror,
    Missing,
    SamePose,
    SkipMisfits,
    Surfaces,
    Vertices,
    label_value,
    showing_progress,
)
from osteoshape.io.files.atomic import atomic_folder
from osteoshape.shapes.names import listed
from osteoshape.shapes.options import (
    DEFAULT_POLICY,
    AnalysisOptions,
    ComponentOptions,
    CorrespondenceOptions,
    Energy,
    Method,
    OutlineKind,
)

if TYPE_CHECKING:
    from osteoshape.shapes.analysis import Analysis

_STABLE = 0.9  # Noise alone can reach 0.8.


def _option(panel: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, metavar=metavar)


def components(
    inputs: Inputs,
    output: Annotated[Path, output_option("DIR", "Where the model and the results go.")],
    method: Annotated[
        Method, _option("Components", "How the components are found.")
    ] = ComponentOptions.method,
    count: Annotated[
        int | None,
        _option("Components", "How many components. By default the method chooses.", "K"),
    ] = ComponentOptions.count,
    outline: Annotated[
        OutlineKind | None, _option("Components", "The points, in their order, trace an outline.")
    ] = ComponentOptions.outline,
    links: Annotated[
        Path | None,
        _option("Components", "A wireframe, with two neighbouring points on each row.", "CSV"),
    ] = None,
    regions: Annotated[
        Path | None, _option("Components", "A point and its region on each row.", "CSV")
    ] = None,
    symmetric: Annotated[
        bool, _option("Components", "Count a point and its mirror image as one place.")
    ] = ComponentOptions.symmetric,
    scale: Annotated[
        bool, _option("Components", "Remove size. A model for tracking needs --no-scale.")
    ] = ComponentOptions.scale,
    weight: Annotated[
        float | None,
        _option("Components", "LoCA's lambda, which is chosen by default. 0 gives PCA."),
    ] = ComponentOptions.weight,
    kappa: Annotated[
        float, _option("Components", "The exponent of LoCA's locality cost.")
    ] = ComponentOptions.kappa,
    rho: Annotated[
        float, _option("Components", "A component's radius, as a share of the shape's length.")
    ] = ComponentOptions.rho,
    energy: Annotated[
        Energy, _option("Components", "LoCA's locality cost. paper is the published formula.")
    ] = ComponentOptions.energy,
    resamples: Annotated[
        int, _option("Components", "How many reruns measure stability. 0 skips them.")
    ] = ComponentOptions.resamples,
    covariates: Covariates = None,
    missing: Missing = DEFAULT_POLICY,
    label: Label = None,
    bone: Bones = None,
    vertices: Vertices = CorrespondenceOptions.vertices,
    mirror: Mirror = CorrespondenceOptions.mirror,
    first_side: FirstSide = CorrespondenceOptions.first_side,
    same_pose: SamePose = CorrespondenceOptions.same_pose,
    skip_misfits: SkipMisfits = CorrespondenceOptions.skip_misfits,
    keep: Keep = None,
    leave_out: LeaveOut = None,
    surfaces: Surfaces = None,
    group: Annotated[
        str | None, _option("Results", "The covariate whose groups are compared.", "COLUMN")
    ] = None,
    test: Annotated[
        list[str] | None,
        _option("Results", "Another covariate to test, or size, or side.", "COLUMN"),
    ] = None,
    adjust: Annotated[
        list[str] | None, _option("Results", "A covariate to adjust the tests for.", "COLUMN")
    ] = None,
    paired: Annotated[
        str | None, _option("Results", "The covariate that names each individual.", "COLUMN")
    ] = None,
    permutations: Annotated[
        int, _option("Results", "How many permutations each test draws.")
    ] = AnalysisOptions.permutations,
    compare: Annotated[
        str,
        _option("Results", "Other methods whose reconstruction errors are plotted, or ''.", "LIST"),
    ] = ",".join(AnalysisOptions.compare),
    warp: Annotated[
        tuple[Path, Path] | None,
        _option(
            "Results",
            "Draw the components on this mesh, warped by its landmarks.",
            "MESH LANDMARKS",
        ),
    ] = None,
    seed: Annotated[int, _option("Results", "The random seed.")] = ComponentOptions.seed,
) -> None:
    """Find how shape varies, in components that each move one part."""
    options = ComponentOptions(
        method=method,
        count=count,
        outline=outline,
        scale=scale,
        weight=weight,
        kappa=kappa,
        rho=rho,
        symmetric=symmetric,
        seed=seed,
        energy=energy,
        resamples=resamples,
    )
    others: list[Any] = compare.replace(",", " ").split()
    matching = CorrespondenceOptions(
        vertices,
        mirror,
        first_side=first_side,
        same_pose=same_pose,
        skip_misfits=skip_misfits,
        keep=keep or (),
        leave_out=leave_out or (),
    )

    from osteoshape.workflows.shapes.components import find_components

    # The folder is opened first, so that one which cannot be written is refused without a wait.
    with (
        atomic_folder(output, "components") as staging,
        showing_progress("Finding components") as progress,
    ):
        found = find_components(
            inputs,
            options,
            covariates=covariates,
            group=group,
            test=test or (),
            adjust=adjust or (),
            paired=paired,
            missing=missing,
            links=links,
            regions=regions,
            warp=warp,
            permutations=permutations,
            compare=others,
            correspondence=matching,
            label=label_value(label),
            bones=bone or (),
            progress=progress,
        )
        found.save(staging, surfaces)
    _print_summary(found.analysis, output)


def _print_summary(analysis: "Analysis", output: Path) -> None:
    for note in analysis.notes:
        messages.print(f"Note: {note}")
    found = analysis.decomposition
    results.print(
        f"{len(found.locality)} components hold {1 - found.errors[-1]:.1%} of the variance of "
        f"{len(found.scores)} specimens. A typical one moves "
        f"{found.typical(found.surface_share):.0%} of the shape."
    )
    if (found.stability >= 0).any():  # Too few specimens leave it NaN.
        stable = [str(at) for at, each in enumerate(found.stability, 1) if each >= _STABLE]
        results.print(
            f"Components with a stability of {_STABLE} or more: {', '.join(stable) or 'none'}."
        )
    for tests in analysis.columns:
        if groups := tests.groups:
            sizes = zip(groups.names, groups.sizes, strict=True)
            results.print(f"Groups: {listed([f'{name} ({size})' for name, size in sizes])}.")
        results.print(
            f"{tests.column} accounts for {tests.whole.explained:.1%} of the variance "
            f"(permutation p = {tests.whole.p:.2g})."
        )
    for each in analysis.maps:
        results.print(f"{each.summary()} Its effect is {each.meaning}.")
    results.print(f"Wrote {output / 'report.html'}, with the model and the tables beside it")
