cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(OsteoShape)

# The Extensions Index and build_extension.py read these as text: keep each a literal on one line.
# CONTRIBUTING.md says what goes in the empty ones.
set(EXTENSION_HOMEPAGE "")
set(EXTENSION_CONTRIBUTORS "The OsteoShape contributors")
set(EXTENSION_DESCRIPTION "Segment bones, describe their shape, and track them through fluoroscopy to joint angles.")
set(EXTENSION_ICONURL "")
set(EXTENSION_SCREENSHOTURLS "")
set(EXTENSION_DEPENDS "NA")

set(EXTENSION_LICENSE_FILE ${CMAKE_CURRENT_SOURCE_DIR}/LICENSE)
set(EXTENSION_README_FILE ${CMAKE_CURRENT_SOURCE_DIR}/README.md)

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

# Sets SCRIPTS and RESOURCES to the files under the given folders, less caches, hidden files and
# backups. Slicer's macro silently leaves out what it is not given, so nothing is listed by hand.
function(osteoshape_find_files)
  list(TRANSFORM ARGN APPEND "/*" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  list(FILTER files EXCLUDE REGEX "/__pycache__/|/\\.|~$")
  set(SCRIPTS ${files})
  set(RESOURCES ${files})
  list(FILTER SCRIPTS INCLUDE REGEX "\\.py$")
  list(FILTER RESOURCES EXCLUDE REGEX "\\.py$")
  return(PROPAGATE SCRIPTS RESOURCES)
endfunction()

# The shared package has no top-level script, so Slicer does not take it for a module.
osteoshape_find_files(osteoshape)
slicerMacroBuildScriptedModule(NAME OsteoShapePackage SCRIPTS ${SCRIPTS} RESOURCES ${RESOURCES})

# A module is a folder that holds a script of the same name.
file(GLOB candidates CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.py)
foreach(script IN LISTS candidates)
  cmake_path(GET script STEM name)
  if(script STREQUAL "${name}/${name}.py")
    add_subdirectory(${name})
  endif()
endforeach()

install(
  FILES ${EXTENSION_LICENSE_FILE}
  DESTINATION ${Slicer_INSTALL_QTSCRIPTEDMODULES_SHARE_DIR}/${PROJECT_NAME}
  COMPONENT RuntimeLibraries
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
