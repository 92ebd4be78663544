"""The table and the pictures of how the template fitted each specimen."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from osteoshape.report.page import data_uri, render_page
from osteoshape.shapes.correspondence.checks.picture import as_png
from osteoshape.shapes.ensemble import SpecimenFit, worst_first

_MOST_SHOWN = 120


def fits_page(fits: Sequence[SpecimenFit], title: str) -> str:
    return render_page("fits.html", title=title, fits=fits_section(fits))


def fits_section(fits: Sequence[SpecimenFit]) -> dict[str, Any] | None:
    """None if there is nothing to show."""
    shown = worst_first(fits)
    cards = [
        (fit, None if fit.picture is None else data_uri("image/png", as_png(fit.picture)))
        for fit in shown[:_MOST_SHOWN]
    ]
    counts = Counter(fit.status for fit in fits)
    return {"cards": cards, "counts": counts, "more": len(shown) - len(cards)} if cards else None
