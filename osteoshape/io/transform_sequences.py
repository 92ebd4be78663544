"""Poses as a sequence metafile, which Slicer loads as a sequence of linear transforms."""

from pathlib import Path

from osteoshape.geometry.spaces import to_ras
from osteoshape.io.atomic import write_text
from osteoshape.io.pose_lines import Track


def write_transform_sequence(path: Path, track: Track) -> None:
    """For a model saved in LPS.

    Slicer ignores a transform's status, so gaps are left out. The index is the frame number,
    because Slicer rounds times to a millisecond and would merge high-speed frames.
    """
    lines = ["ObjectType = Image", "NDims = 3", f"DimSize = 0 0 {len(track)}"]
    lines += ["ElementType = MET_UCHAR", "Kinds = domain domain list"]
    for frame, pose in enumerate(track):
        if pose is not None:
            numbers = " ".join(f"{value:z.10f}" for value in (to_ras() @ pose @ to_ras().T).ravel())
            lines.append(f"Seq_Frame{frame:04}_ModelToWorldTransform = {numbers}")
            lines.append(f"Seq_Frame{frame:04}_Timestamp = {frame}")
    write_text(path, "\n".join([*lines, "ElementDataFile = LOCAL"]) + "\n")
