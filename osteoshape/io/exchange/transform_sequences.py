"""Poses as a Slicer sequence bundle: a zipped scene of linear transforms, with their index."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring
from zipfile import ZipFile, ZipInfo

from osteoshape.geometry.spaces import Space, pose_to_ras
from osteoshape.io.exchange.pose_lines import Track
from osteoshape.io.files.atomic import atomic_file


def write_transform_sequence(path: Path, track: Track, space: Space) -> None:
    """For a model saved in `space`, indexed by frame number. A gap has no item."""
    scene, index = Element("MRML"), []
    for frame, pose in enumerate(track):
        if pose is not None:
            node = f"vtkMRMLLinearTransformNode{frame + 1}"
            matrix = " ".join(f"{value:z.10f}" for value in pose_to_ras(pose, space).ravel())
            SubElement(
                scene, "LinearTransform", id=node, name="Pose", matrixTransformToParent=matrix
            )
            index.append(f"{node}:{frame}")
    SubElement(
        scene,
        "Sequence",
        id="vtkMRMLSequenceNodeSequenceIndex",
        singletonTag="SequenceIndex",
        indexName="frame",
        indexUnit="",
        indexType="numeric",
        indexValues=";".join(index),
    )
    with atomic_file(path) as staged, ZipFile(staged, "w") as bundle:
        bundle.mkdir("poses")
        bundle.writestr(ZipInfo("poses/poses.mrml"), tostring(scene, "UTF-8", xml_declaration=True))
