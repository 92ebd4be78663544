"""The kinematics section of a report, and the page that holds it alone."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from osteoshape.kinematics.analysis import Motion
from osteoshape.kinematics.joints import KNEE, Joint
from osteoshape.report.kinematics.charts import draw_joint, label
from osteoshape.report.kinematics.plateau_charts import draw_contact, draw_maps
from osteoshape.report.page import render_page
from osteoshape.report.tracking.history import median_and_largest


def write_kinematics_report(path: Path, motion: Motion, title: str) -> None:
    page = render_page("kinematics.html", title=title, kinematics=kinematics_section(motion))
    path.write_text(page, encoding="utf-8")


def without_curves(report: str, link: str) -> str | None:
    """A tracking report whose curves have given way to a link. None if it has no such section."""
    note = f'<p class="warning">The curves have been remade: see <a href="{link}">{link}</a>.</p>'
    page, count = re.subn(r"(?s)(?<=<h2>Joint kinematics</h2>).*?(?=<h2>)", note, report, count=1)
    return page if count else None


def kinematics_section(motion: Motion) -> Mapping[str, Any]:
    """What kinematics_section.html shows."""
    contact = motion.contact
    drawable = (
        contact is not None
        and len(contact.plateau)
        and any(np.isfinite(each.gaps).any() for each in contact.compartments.values())
    )
    implant = motion.replacement
    return {
        **_in_space(motion),
        "replacement": implant,
        "source": motion.source,
        "notes": motion.notes,
        "joints": [_joint_section(joint, implant is None) for joint in motion.joints],
        "contact": draw_contact(contact) if contact and drawable else None,
        "maps": draw_maps(contact) if contact and drawable else None,
    }


def _in_space(motion: Motion) -> Mapping[str, Any]:
    """The pictures that few trials have. Only they need Matplotlib, which is slow to import."""
    implant = motion.replacement
    if not (implant or motion.joint_spaces or motion.helical_axes):
        return {"top_view": None, "spaces": [], "helical": []}
    from osteoshape.report.kinematics.space_charts import (
        draw_helical_axes,
        draw_joint_space,
        draw_top_view,
    )

    return {
        "top_view": draw_top_view(implant) if implant and implant.joint.placed.any() else None,
        "spaces": [(each.joint, draw_joint_space(each)) for each in motion.joint_spaces],
        "helical": [(each, draw_helical_axes(each)) for each in motion.helical_axes],
    }


def _joint_section(joint: Joint, natural: bool) -> Mapping[str, Any]:
    ok, placed = joint.ok, joint.placed.any()
    ranges = [
        (label(name), known.min(), known.max(), 1.96 * median_and_largest(curve.sd[ok])[0])
        for name, curve in joint.curves.items()
        if len(known := curve.values[ok])
    ]
    return {
        "joint": joint,
        "ok": int(ok.sum()),
        "clinical": natural and joint.type in KNEE,
        "ranges": [ranges[first : first + 6] for first in range(0, len(ranges), 6)],
        "curves": draw_joint(joint) if placed else None,
    }
