from Testing.support.dicom_trial import names_the_patient, write_dicom_trial


def scene_text(scene):
    """The names and attributes of every node, as a saved scene has them."""
    scene.SetSaveToXMLString(True)
    scene.Commit()
    return scene.GetSceneXMLString()


def test_no_node_of_a_dicom_trial_names_the_patient(logic, tmp_path):
    logic.loadTrial(write_dicom_trial(tmp_path))
    assert len(logic.getViews()) == 2 and "box" in scene_text(logic.scene)
    assert not names_the_patient(scene_text(logic.scene))


def test_a_view_added_from_dicom_is_not_named_after_its_file(logic, tmp_path):
    run = write_dicom_trial(tmp_path).parent / "Zyxwv left"
    view = logic.addView(run, run)
    assert view.name in scene_text(logic.scene)
    assert not names_the_patient(scene_text(logic.scene))
