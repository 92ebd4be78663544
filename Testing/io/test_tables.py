from osteoshape.io.tables import read_rows


def test_a_stray_semicolon_in_a_table_of_words_is_no_separator(tmp_path):
    (tmp_path / "groups.csv").write_text("trial,group\na,young; fit\nb,old\n")
    assert read_rows(tmp_path / "groups.csv")[1].cells == ["a", "young; fit"]
