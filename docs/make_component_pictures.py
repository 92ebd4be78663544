"""Draw the pictures of `components.md` from the demo: `python -m docs.make_component_pictures`."""

import numpy as np
from PIL import Image

from docs.make_pictures import draw_on_a_desktop, save, save_widget
from Testing.LocalizedComponents.panel_user import ComponentsUser
from Testing.support.rendering import Screen

VIEW_SIZE = (320, 360)


def draw(desktop, _home):
    person, session = ComponentsUser(desktop), desktop.session
    view = session.scene.AddNewNodeByClass("vtkMRMLViewNode")
    view.SetLayoutName("1")
    view.SetBoxVisible(False)
    view.SetAxisLabelsVisible(False)
    with Screen(session, view, VIEW_SIZE) as screen:
        _draw_demo(person, screen)
    assert not desktop.messages, desktop.messages


def _draw_demo(person, screen):
    desktop = person.desktop
    person.press("demo")
    person.press("analyse")
    person.show_component(person.logic.getResults().corrected_p.argmin())
    save_widget(person, person.panel.parent, "components-panel.png")

    pictures = [screen.picture()]
    points = person.shown_points()
    knee = points[points[:, 2] < points[:, 2].min() + 90].mean(axis=0)
    camera = desktop.session.scene.GetFirstNodeByClass("vtkMRMLCameraNode")
    camera.SetFocalPoint(knee)
    camera.SetPosition(np.add(knee, [200, 220, 0]))
    for deviations in -3, 3, 0:
        person.ui.deviationSlider.value = deviations
        if not deviations:
            desktop.click(person.ui.paintCheck)
            desktop.click(person.ui.arrowsCheck)
        pictures.append(screen.picture())
    save(Image.fromarray(np.hstack(pictures)), "components-views.png")


if __name__ == "__main__":
    draw_on_a_desktop(draw)
