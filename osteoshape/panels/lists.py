"""List widgets that keep their selection through a refresh."""

from collections.abc import Sequence

from osteoshape.panels.controls import Control


def set_rows(widget: Control, texts: Sequence[str]) -> None:
    items = [widget.item(row) for row in range(widget.count)]
    if [item.text() for item in items] == list(texts):
        return
    selected = {item.text() for item in items if item.isSelected()}
    widget.clear()
    for row, text in enumerate(texts):
        widget.addItem(text)
        if text in selected:
            widget.item(row).setSelected(True)


def selected_rows(widget: Control) -> list[int]:
    return [row for row in range(widget.count) if widget.item(row).isSelected()]
