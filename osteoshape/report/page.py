"""Filling in the page templates."""

import base64
import math
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from osteoshape import __version__


def render_page(template: str, **context: Any) -> str:
    """Everything in `context` is escaped, so users' names stay text."""
    environment = Environment(
        loader=PackageLoader("osteoshape.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["figure"] = format_figure
    return environment.get_template(template).render(version=__version__, **context)


def format_figure(value: float, spec: str = ".2f", unit: str = "") -> str:
    return "–" if math.isnan(value) else format(value, spec) + unit


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
