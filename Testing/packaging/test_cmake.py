"""Real CMake on the project's files, with Slicer's macro reduced to installing what it is given."""

import subprocess
from pathlib import Path
from zipfile import ZipFile

import cmake
import ninja

_SLICER = """
set(Slicer_USE_FILE ${CMAKE_CURRENT_LIST_FILE})
set(Slicer_EXTENSION_GENERATE_CONFIG ${CMAKE_CURRENT_LIST_FILE})
set(Slicer_EXTENSION_CPACK ${CMAKE_CURRENT_LIST_FILE})
set(Slicer_INSTALL_QTSCRIPTEDMODULES_SHARE_DIR share/Slicer-5.12/qt-scripted-modules)
function(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(GIVEN WITH_GENERIC_TESTS NAME "SCRIPTS;RESOURCES" ${ARGN})
  foreach(file IN LISTS GIVEN_SCRIPTS GIVEN_RESOURCES)
    cmake_path(GET file PARENT_PATH folder)
    install(FILES ${file} DESTINATION lib/Slicer-5.12/qt-scripted-modules/${folder})
  endforeach()
endfunction()
"""
# The extension's own project() would look for compilers, which nothing here needs.
_PROJECT = """
cmake_minimum_required(VERSION 3.28)
project(OsteoShape NONE)
macro(project)
endmacro()
add_subdirectory(${CHECKOUT} extension)
"""


def run_cmake(*arguments):
    command = [Path(cmake.CMAKE_BIN_DIR, "cmake"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def files_in(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_cmake_installs_what_the_archive_holds_even_if_added_after_configuring(checkout, tmp_path):
    (tmp_path / "SlicerConfig.cmake").write_text(_SLICER)
    (tmp_path / "CMakeLists.txt").write_text(_PROJECT)
    build, installed = tmp_path / "build", tmp_path / "installed"
    settings = {
        "CHECKOUT": checkout.root,
        "Slicer_DIR": tmp_path,
        "CMAKE_INSTALL_PREFIX": installed,
        "CMAKE_MAKE_PROGRAM": Path(ninja.BIN_DIR, "ninja"),
    }
    definitions = [f"-D{name}={path.as_posix()}" for name, path in settings.items()]
    run_cmake("-G", "Ninja", "-S", tmp_path, "-B", build, *definitions)

    checkout.add_module("Later")
    checkout.write("osteoshape/later/table.csv")
    sources = checkout.sources()
    checkout.add_clutter()
    run_cmake("--build", build, "--target", "install")
    assert files_in(installed / "lib/Slicer-5.12/qt-scripted-modules") == sources

    with ZipFile(checkout.archives()[0]) as archive:
        archived = {name for name in archive.namelist() if not name.endswith(".s4ext")}
    assert archived == {f"OsteoShape/{name}" for name in files_in(installed)}
