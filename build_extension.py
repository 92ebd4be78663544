"""Build the archive that 3D Slicer's "Install from file" accepts. Needs only Python."""

import argparse
import json
import re
import runpy
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

NAME = "OsteoShape"
CHECKOUT = Path(__file__).resolve().parent
VERSION: str = runpy.run_path(str(CHECKOUT / "osteoshape" / "__init__.py"))["__version__"]
_UNWANTED = re.compile(r"/__pycache__/|/\.|~$")


def shipped_files() -> dict[str, Path]:
    """Each file by its path in the one folder that Slicer gives to all the modules."""
    files = dict(_files_under(CHECKOUT / "osteoshape"))
    for script in sorted(CHECKOUT.glob("*/*.py")):
        module = script.parent
        if script.stem != module.name:
            continue
        files[script.name] = script
        for folder in f"{module.name}Lib", "Resources":
            for name, file in _files_under(module / folder):
                # Windows and macOS ignore case.
                if name.lower() in map(str.lower, files):
                    sys.exit(f"{file}: another module has a {name} too; rename one")
                files[name] = file
    return files


def _files_under(folder: Path) -> Iterator[tuple[str, Path]]:
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder.parent).as_posix()
        if file.is_file() and not _UNWANTED.search(name):
            yield name, file


def description() -> str:
    """The `.s4ext` file, from `CMakeLists.txt` and the catalogue entry."""
    cmake = (CHECKOUT / "CMakeLists.txt").read_text("utf-8")
    literals = re.findall(r'^set\(EXTENSION_(\w+) "(.*)"\)$', cmake, re.MULTILINE)
    entry = json.loads((CHECKOUT / f"{NAME}.json").read_text("utf-8"))
    fields = {key.lower(): value for key, value in literals}
    fields |= {"category": entry["category"], "scmurl": entry["scm_url"], "scmrevision": VERSION}
    return "".join(f"{key} {value}\n" for key, value in fields.items() if value)


def contents(slicer_version: str) -> dict[str, bytes]:
    """The installed extension, by path."""
    share, lib = (f"{kind}/Slicer-{slicer_version}" for kind in ("share", "lib"))
    return {
        f"{share}/{NAME}.s4ext": description().encode(),
        f"{share}/qt-scripted-modules/{NAME}/LICENSE": (CHECKOUT / "LICENSE").read_bytes(),
        **{
            f"{lib}/qt-scripted-modules/{name}": file.read_bytes()
            for name, file in shipped_files().items()
        },
    }


def write_archive(path: Path, prefix: str, files: dict[str, bytes]) -> None:
    """Entries have a fixed date, so that the same sources give the same bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as staging:
        staged = Path(staging, path.name)
        with ZipFile(staged, "w") as archive:
            for name, content in files.items():
                entry = ZipInfo(f"{NAME}/{prefix}{name}")
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, content, ZIP_DEFLATED)
        staged.replace(path)


def _minor_version(text: str) -> str:
    if not (match := re.fullmatch(r"(\d+\.\d+)(\.\d+)?", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a version such as 5.12")
    return match[1]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "-o", "--output", type=Path, default=CHECKOUT / "dist", metavar="DIR", help="default: dist"
    )
    parser.add_argument(
        "--slicer", type=_minor_version, default="5.12", metavar="VERSION", help="default: 5.12"
    )
    parser.add_argument(
        "--macos-revision",
        type=int,
        metavar="N",
        help="also build for macOS: N is slicer.app.revision in that Slicer's Python console",
    )
    return parser.parse_args()


def main() -> None:
    arguments = _arguments()
    prefixes = {"linux-windows": ""}
    if revision := arguments.macos_revision:
        prefixes[f"macos-r{revision}"] = f"Slicer.app/Contents/Extensions-{revision}/{NAME}/"
    else:
        print("For macOS, add --macos-revision N (see --help).", file=sys.stderr)
    files = contents(arguments.slicer)
    for system, prefix in prefixes.items():
        path = arguments.output / f"{NAME}-{VERSION}-Slicer-{arguments.slicer}-{system}.zip"
        try:
            write_archive(path, prefix, files)
        except OSError as error:
            sys.exit(f"{path} cannot be written: {error.strerror}")
        print(path)


if __name__ == "__main__":
    main()
