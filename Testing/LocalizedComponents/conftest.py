import pytest

from Testing.LocalizedComponents.panel_user import ComponentsUser, add_points, rings


@pytest.fixture
def user(desktop):
    """A message box that the test does not take from `desktop.messages` fails it."""
    yield ComponentsUser(desktop)
    assert not desktop.messages


@pytest.fixture
def markups(session):
    return [add_points(session.scene, f"ring{n}", points) for n, points in enumerate(rings())]


@pytest.fixture
def groups_file(tmp_path):
    rows = [f"ring{n},{('low', 'high')[n % 2]}\n" for n in reversed(range(len(rings())))]
    (tmp_path / "groups.csv").write_text("name,kind\n" + "".join(rows))
    return tmp_path / "groups.csv"


@pytest.fixture
def analysed(user, markups, groups_file):
    user.use_scene()
    user.press("joinFile", groups_file)
    user.choose("group", "kind")
    user.press("analyse")
    return user
