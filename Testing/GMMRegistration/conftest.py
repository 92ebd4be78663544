import pytest

from Testing.GMMRegistration import small_trial
from Testing.support.demo_trial import write_demo_trial
from Testing.support.mrml import session  # noqa: F401


@pytest.fixture
def logic(session):  # noqa: F811
    from GMMRegistrationLib import GMMRegistrationLogic

    return GMMRegistrationLogic(session.scene)


@pytest.fixture
def small(session, logic):  # noqa: F811
    """A Logic with the views "front" and "side" of six frames, and a "femur"."""
    for name, degrees in ("front", 0), ("side", 70):
        logic.addView(session.add_sequence(small_trial.frames(), name), small_trial.camera(degrees))
    logic.addBone(session.add_model(small_trial.MESH), name="femur", start=small_trial.pose(0))
    return logic


@pytest.fixture
def views(logic):
    """The views "front" and "side" of a trial with marked frames, shown."""
    from Testing.GMMRegistration.rendered_trial import make_camera, show_trial

    return show_trial(logic, make_camera(), make_camera(degrees=70))


@pytest.fixture(scope="session")
def demo_trial(tmp_path_factory):
    """The trial file of a short demo with rough starts, where `osteoshape demo` would put it."""
    return write_demo_trial(tmp_path_factory.mktemp("demo") / "osteoshape-demo" / "trial", 4)
