"""Draw the pictures of `tracking.md` from the demo: `python -m docs.make_pictures`.

The panel is drawn by the tests' stand-in for Slicer's widgets, and the views by Slicer's own code.
"""

import tempfile
from pathlib import Path

import numpy as np
import pytest
import slicer
from PIL import Image

from Testing.GMMRegistration.panel_user import PanelUser
from Testing.support.desktop import application, user
from Testing.support.mrml import Session
from Testing.support.plot_view import PlotView
from Testing.support.rendering import Screen, render

PICTURES = Path(__file__).parent / "pictures"
PANEL_WIDTH = 440
SECTION_STYLE = 'QGroupBox[objectName$="Section"] { font-weight: bold }'
VIEW_SIZE = (360, 360)
PLOT_SIZE = (480, 300)


def save(image, name):
    image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
        PICTURES / name, optimize=True
    )


def save_widget(person, widget, name):
    window = person.panel.parent
    window.styleSheet = SECTION_STYLE
    for key, group in vars(person.ui).items():
        if key.endswith("Group"):
            group.title = ("▸ " if group.collapsed else "▾ ") + group.title.lstrip("▸▾ ")
            group.flat = group.collapsed
    for _ in range(4):  # Each round of events lays out one more level of groups.
        person.desktop.settle()
        window.resize(PANEL_WIDTH, window.heightForWidth(PANEL_WIDTH))
    widget.grab().save(str(PICTURES / name))
    save(Image.open(PICTURES / name), name)


def save_views(person, name):
    nodes = [person.panel.views.viewNode(view) for view in ("cam1", "cam2", None)]
    pictures = [render(person.desktop.session, node, VIEW_SIZE) for node in nodes]
    save(Image.fromarray(np.hstack(pictures)), name)


def save_plots(logic):
    charts = logic.getChart("tibia", "rotation"), logic.getJointChart("tibia", "adduction_deg")
    save(Image.fromarray(np.hstack([PlotView(PLOT_SIZE).picture(k) for k in charts])), "plots.png")


def draw_kinematics(person):
    ui, views = person.ui, person.panel.views
    person.press("compute")
    save_plots(person.logic)
    ui.axesGroup.collapsed = False
    for bone in "femur", "patella":
        person.choose("bone", bone)
        person.desktop.click(ui.visibleCheck)
    person.choose("bone", "tibia")
    # A view draws only the colour legends that are added after it.
    with Screen(person.desktop.session, views.viewNode(), (640, 400)) as screen:
        for check in ui.jointSpaceCheck, ui.axesCheck:
            person.desktop.click(check)
        look_down_on_tibia(person)
        save(Image.fromarray(screen.picture()), "joint-space.png")
    save_widget(person, ui.kinematicsSection, "kinematics-panel.png")


def look_down_on_tibia(person):
    points = person.logic.getBones()["tibia"].axes.markups
    origin, right, proximal = slicer.util.arrayFromMarkupsControlPoints(points, world=True)
    anterior = np.cross(proximal - origin, right - origin) / np.linalg.norm(right - origin)
    camera = person.desktop.scene.GetSingletonNode(
        person.panel.views.viewNode().GetLayoutName(), "vtkMRMLCameraNode"
    )
    camera.SetFocalPoint(*(0.8 * origin + 0.2 * proximal))
    camera.SetPosition(*(origin + 4 * (proximal - origin) - 2.5 * anterior))
    camera.SetViewUp(*anterior)
    camera.ResetClippingRange()


def draw(desktop, home):
    person = PanelUser(desktop)
    ui = person.ui
    person.press("demo")
    person.press("find")
    person.press("drag")
    save_views(person, "dragging.png")
    person.press("forwards")
    person.go_to(16)
    save_views(person, "views.png")
    save_widget(person, person.panel.parent, "panel.png")
    draw_kinematics(person)

    [labels] = home.rglob("bones.nrrd")
    ui.surfaceSelector.setCurrentNode(person.desktop.session.load_segmentation(labels))
    person.desktop.settle()
    ui.ctSelector.setCurrentNode(person.desktop.session.load_volume(labels.with_name("ct.nrrd")))
    ui.viewsGroup.collapsed = ui.bonesGroup.collapsed = False
    save_widget(person, ui.trialSection, "adding.png")
    assert not person.desktop.messages, person.desktop.messages


def draw_on_a_desktop(draw):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        home = Path(folder)
        session = Session(home / "cache")
        application.install(patch, session, home)
        desktop = user.Desktop(session, patch)
        draw(desktop, home)
        desktop.close()


if __name__ == "__main__":
    draw_on_a_desktop(draw)
