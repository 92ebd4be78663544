"""Write the manual's reference to the commands and to Python, from the code.

Run it from the project's folder: python -m docs.make_reference
"""

import ast
import inspect
import pkgutil
import re
import types
import typing
from pathlib import Path

import typer

import osteoshape
from osteoshape.cli.app import app

ROOT = Path(__file__).parents[1]
NOTICE = "<!-- Generated from the code by `python -m docs.make_reference`. Do not edit. -->"

COMMANDS = """\
# Commands

`osteoshape COMMAND --help` prints the same text, and `python -m osteoshape` is the same program.
Defaults are in brackets. An option with `...` after it can be repeated.

| Exit status | Meaning |
|---|---|
| 0 | The results were written. Some may still be doubtful or lost, so read their status. |
| 1 | The input is bad, the folder cannot be written, memory ran out, or a study's trial failed. |
| 2 | The command itself has a mistake. |
| 130, 143 | The run was interrupted or terminated. |"""

PYTHON = """\
# Python

[Scripting](../tasks/scripting.md) shows how these names work together, and
`help(osteoshape.NAME)` gives an example of each. Paths may be text. Lengths are in millimetres and
angles in degrees."""

LOGICS = """\
## Slicer's Logic classes

Each is imported from its module's library, as in
`from GMMRegistrationLib import GMMRegistrationLogic`. The methods that serve the panels, such as
those that make and apply [jobs](../tasks/scripting.md#running-a-job-yourself), are not listed."""

STEPS = """\
## Lower-level functions

These are the steps of the functions above. They take `pathlib.Path` objects and arrays. Their
modules are under `osteoshape`."""

# The public name at which each section begins.
SECTIONS = {
    "InputError": "Errors",
    "read_trial": "Tracking and kinematics",
    "measure_distortion": "Calibration",
    "PriorOptions": "Segmentation",
    "CorrespondenceOptions": "Shape analysis",
}
MODULES = "GMMRegistration", "GibbsShapePrior", "LocalizedComponents"
PANELS_METHOD = re.compile(
    r"create\w*Jobs?|apply\w+|\w+InSteps|add(Analysis|Demo|Landmarks|Learned|Projection)"
    r"|amendEnsemble|needsFrameRate|setSample|setTrialFile|showLegend|undoable"
)
# Users' scripts import these from these modules, so they stay where they are.
LOWER_LEVEL = {
    "geometry.drr": "drr padded",
    "geometry.volume": "Volume",
    "gibbs.joining": "join_statistics share_looks",
    "gibbs.options": "PriorOptions SegmentOptions",
    "gibbs.structure": "learn_structure",
    "io.covariates": "join_covariates",
    "io.exchange": "export_poses import_poses",
    "io.landmarks": "read_ensemble read_links",
    "io.poses": "read_poses",
    "io.shipped": "shipped_knee shipped_model",
    "io.trial_file": "read_trial",
    "io.trial_writer": "write_simulated_trial",
    "kinematics.analysis": "analyse_motion",
    "kinematics.axes": "anatomical_frame",
    "kinematics.contact": "joint_space",
    "kinematics.smoothing": "SmoothingOptions smooth_fits",
    "raw_frames": "calibrate_camera correct_frames measure_distortion",
    "registration.options": "TrackingOptions",
    "registration.tracker": "Tracker",
    "rig.calibration": "fit_beads",
    "rig.distortion": "fit_grid",
    "shapes.correspondence": "correspond",
    "shapes.decompose": "decompose",
    "shapes.options": "ComponentOptions",
    "shapes.procrustes": "align generalised_procrustes",
    "shapes.screening": "screen",
    "shapes.thin_plate": "thin_plate_warp",
    "simulation.knee": "simulate_knee",
}


def one_line(text):
    return " ".join(text.split())


def table(titles, rows):
    cells = [[one_line(cell).replace("|", r"\|") for cell in row] for row in [titles, *rows]]
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|---" * len(titles) + "|", *lines[1:]])


def commands(group, prefix):
    for command in group.registered_commands:
        name = command.name or command.callback.__name__.replace("_", "-")
        yield from describe_command(f"{prefix} {name}", command.callback)
    for inner in group.registered_groups:
        yield from commands(inner.typer_instance, f"{prefix} {inner.name}")


def describe_command(name, function):
    usage, arguments, options = [name], [], []
    for parameter in inspect.signature(function, eval_str=True).parameters.values():
        kind, declared = typing.get_args(parameter.annotation)
        if isinstance(declared, typer.models.ArgumentInfo):
            usage.append(declared.metavar)
            arguments.append([f"`{declared.metavar}`", declared.help])
            continue
        written = spelling(parameter, kind, declared)
        if parameter.default is parameter.empty:
            usage.append(written)
        options.append([f"`{written}`", declared.help + default(parameter, declared)])
    yield f"## `{name}`"
    yield inspect.getdoc(function)
    yield f"```sh\n{' '.join(usage)}\n```"
    yield table(["Argument or option", "Meaning"], arguments + options)


def spelling(parameter, kind, declared):
    """An option as it is typed, such as `--frames FIRST LAST`."""
    if typing.get_origin(kind) in (typing.Union, types.UnionType):
        kind = typing.get_args(kind)[0]
    # Within Annotated, Typer keeps an option's first name in `default`.
    names = [name for name in (declared.default, *declared.param_decls) if isinstance(name, str)]
    word = parameter.name.replace("_", "-")
    name = names[-1] if names else f"--{word}"
    if kind is bool:
        return f"--{word}/--no-{word}" if parameter.default is True else name
    if typing.get_origin(kind) is typing.Literal:
        return f"{name} {'|'.join(typing.get_args(kind))}"
    value = declared.metavar or {int: "N", float: "NUMBER"}.get(kind, "TEXT")
    return f"{name} {value}{' ...' * (typing.get_origin(kind) is list)}"


def default(parameter, declared):
    value = declared.show_default if isinstance(declared.show_default, str) else parameter.default
    if value is None or value is False or value is parameter.empty:
        return ""
    return " [on]" if value is True else f" [{value}]"


def call(name, function):
    """A call with its defaults and without its type annotations."""
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    text = str(signature.replace(parameters=parameters, return_annotation=signature.empty))
    # An object of options as a default would be written with all its fields.
    return name + re.sub(r"=(\w+Options)\((?:[^()]|\([^()]*\))*\)", r"=\1()", text)


def bullet(names, kind, text):
    kind = kind.removesuffix(", optional").removesuffix("optional")
    return one_line(f"- `{names}`{f' ({kind})' if kind else ''}{':' if text else ''} {text}")


def describe_name(name):
    """A public name's NumPy-style docstring, without its examples."""
    value = getattr(osteoshape, name)
    summary, *sections = re.split(r"\n\n(\w+)\n-+\n", inspect.getdoc(value))
    yield f"### `{name}`"
    if inspect.isfunction(value) or name.endswith("Options"):
        yield f"`{call(name, value)}`"
    yield summary
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = re.findall(r"^(\S.*?)(?: : (.*))?$((?:\n +.*)*)", body, re.MULTILINE)
        if title in ("Parameters", "Attributes"):
            yield "\n".join(bullet(*entry) for entry in entries)
        elif title != "Examples":
            yield from (one_line(f"**{title}** `{kind}`. {text}") for kind, _, text in entries)
    if inspect.isclass(value):
        rows = [
            [f"`{call(method, member)}`", inspect.getdoc(member)]
            for method, member in vars(value).items()
            if inspect.isfunction(member) and member.__doc__ and not method.startswith("_")
        ]
        if rows:
            yield table(["Method", "What it does"], rows)


def logic_methods(classes, name):
    for base in classes[name].bases:
        if ast.unparse(base) in classes:
            yield from logic_methods(classes, ast.unparse(base))
    for method in classes[name].body:
        public = isinstance(method, ast.FunctionDef) and not method.name.startswith("_")
        if public and not PANELS_METHOD.fullmatch(method.name):
            yield method


def logic_call(method):
    del method.args.args[0]
    for argument in ast.walk(method.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"`{method.name}({ast.unparse(method.args)})`"


def describe_logic(module):
    """It reads the source, since the classes cannot be imported without Slicer."""
    classes = {
        node.name: node
        for path in sorted((ROOT / module / f"{module}Lib").rglob("*.py"))
        for node in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(node, ast.ClassDef)
    }
    methods = logic_methods(classes, f"{module}Logic")
    rows = [[logic_call(method), ast.get_docstring(method)] for method in methods]
    yield f"### `{module}Logic`"
    yield ast.get_docstring(classes[f"{module}Logic"])
    yield table(["Method", "What it does"], [row for row in rows if row[1]])
    yield "It also has " + ", ".join(written for written, text in rows if not text) + "."


def lower_level_rows():
    for module, names in LOWER_LEVEL.items():
        for name in names.split():
            pkgutil.resolve_name(f"osteoshape.{module}:{name}")  # Raises if it has moved.
        yield f"`{module}`", ", ".join(f"`{name}`" for name in names.split())


def python_parts():
    for name in osteoshape.__all__:
        if name in SECTIONS:
            yield f"## {SECTIONS[name]}"
        yield from describe_name(name)
    yield LOGICS
    for module in MODULES:
        yield from describe_logic(module)
    yield STEPS
    yield table(["Module", "Names"], lower_level_rows())


def pages():
    """The text of each generated page, by its path."""
    parts = {
        "commands.md": [COMMANDS, *commands(app, "osteoshape")],
        "python.md": [PYTHON, *python_parts()],
    }
    folder = ROOT / "docs" / "reference"
    return {folder / name: "\n\n".join([NOTICE, *page]) + "\n" for name, page in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
