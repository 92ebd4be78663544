"""The stand-in keeps PythonQt's rules, where they differ from PySide's."""

import pytest


@pytest.fixture
def qt(desktop):
    import qt

    return qt


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        ("QLabel", "text", ""),
        ("QSpinBox", "value", 0),
        ("QComboBox", "count", 0),
        ("QComboBox", "currentText", ""),
        ("QComboBox", "currentData", None),
        ("QTableWidget", "rowCount", 0),
    ],
)
def test_a_property_is_a_value_and_cannot_be_called(qt, kind, name, value):
    widget = getattr(qt, kind)()
    assert getattr(widget, name) == value
    with pytest.raises(TypeError):
        getattr(widget, name)()


def test_methods_with_names_of_their_own_work(qt):
    box = qt.QCheckBox()
    box.setText("a")
    assert (box.text, box.isChecked(), box.isEnabled()) == ("a", False, True)
    assert not qt.QTimer().isActive()
    assert qt.QVBoxLayout().count() == 0


def test_assigning_sets_the_property(qt):
    label = qt.QLabel()
    label.text = "b"
    assert label.property("text") == "b"


def test_only_a_subclass_takes_new_attributes_and_not_by_a_propertys_name(qt):
    class Mine(qt.QWidget):
        pass

    mine = Mine()
    mine.bone = "femur"
    assert mine.bone == "femur"
    with pytest.raises(AttributeError):
        mine.size = 1
    with pytest.raises(AttributeError):
        qt.QWidget().bone = "femur"


def test_constructors_take_no_keywords(qt):
    with pytest.raises(ValueError, match="keyword"):
        qt.QPushButton(text="a")


@pytest.mark.filterwarnings("ignore:.*has no signal")
def test_connecting_by_a_misspelt_name_only_returns_false(qt):
    button, calls = qt.QPushButton(), []
    assert button.connect("clikced()", lambda: calls.append("wrong")) is False
    assert button.connect("clicked()", lambda: calls.append("right")) is True
    button.click()
    assert calls == ["right"]


def test_clicked_fills_any_parameter_that_a_slot_has(qt):
    button, calls = qt.QPushButton(), []
    button.clicked.connect(lambda x=5: calls.append(x))
    button.clicked.connect(lambda *arguments: calls.append(arguments))
    button.clicked.connect(lambda: calls.append("none"))
    button.click()
    assert calls == [False, (False,), "none"]


def test_an_exception_in_a_slot_is_swallowed_but_the_fixture_finds_it(desktop, qt):
    button = qt.QPushButton()
    button.clicked.connect(lambda: 1 / 0)
    button.click()
    with pytest.raises(ZeroDivisionError):
        desktop.settle()


def test_the_fixture_finds_an_exception_in_an_observer(desktop):
    node = desktop.scene.AddNewNodeByClass("vtkMRMLTextNode")
    tag = node.AddObserver("ModifiedEvent", lambda *_: 1 / 0)
    node.Modified()
    node.RemoveObserver(tag)
    with pytest.raises(ZeroDivisionError):
        desktop.settle()


def test_a_list_as_item_data_comes_back_as_a_tuple(qt):
    combo = qt.QComboBox()
    combo.addItem("a", [1, 2])
    assert combo.itemData(0) == (1, 2)


def test_enumerations_are_integers(qt):
    assert qt.Qt.AlignLeft == 1
    assert isinstance(qt.Qt.AlignLeft, int)
    label = qt.QLabel()
    label.setAlignment(qt.Qt.AlignRight | qt.Qt.AlignTop)
    assert label.alignment == 0x22


def test_a_timers_single_shot_is_the_static_method(qt):
    with pytest.raises(AttributeError):
        qt.QTimer().singleShot = True
