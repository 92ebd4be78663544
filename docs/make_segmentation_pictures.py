"""Draw the pictures of `segmentation.md`: `python -m docs.make_segmentation_pictures`."""

import numpy as np
from PIL import Image

from docs.make_pictures import draw_on_a_desktop, save, save_widget
from Testing.GibbsShapePrior.discs import PriorUser
from Testing.support.rendering import Screen, render

VIEW_SIZE = (300, 360)


def draw(desktop, _home):
    person, session = PriorUser(desktop), desktop.session
    for button in "demo", "learn", "segment":
        person.press(button)
    person.ui.potentialsGroup.collapsed = False
    save_widget(person, person.panel.parent, "segmentation-panel.png")

    target = person.logic.getTarget()
    sagittal = session.scene.AddNewNodeByClass("vtkMRMLSliceNode")
    sagittal.SetLayoutName("Yellow")
    sagittal.SetOrientationToSagittal()
    with Screen(session, sagittal, VIEW_SIZE) as screen:
        layers = session.scene.GetFirstNodeByClass("vtkMRMLSliceCompositeNode")
        layers.SetBackgroundVolumeID(target.image.GetID())
        sagittal.SetFieldOfView(150, 180, 1)
        sagittal.JumpSliceByCentering(-15, 3, -10)
        pictures = [screen.picture()]
        desktop.click(person.ui.uncertaintyCheck)
        target.segmentation.GetDisplayNode().SetVisibility2D(False)
        pictures.append(screen.picture())

    view = session.scene.AddNewNodeByClass("vtkMRMLViewNode")
    view.SetLayoutName("1")
    view.SetBoxVisible(False)
    view.SetAxisLabelsVisible(False)
    target.segmentation.CreateClosedSurfaceRepresentation()
    render(session, view)  # It makes the camera.
    camera = session.scene.GetFirstNodeByClass("vtkMRMLCameraNode")
    camera.SetFocalPoint(0, 0, -10)
    camera.SetPosition(-320, 240, -10)
    pictures.append(render(session, view, VIEW_SIZE))
    save(Image.fromarray(np.hstack(pictures)), "segmentation-views.png")
    assert not desktop.messages, desktop.messages


if __name__ == "__main__":
    draw_on_a_desktop(draw)
