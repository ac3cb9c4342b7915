"""Render the package's Jinja templates, and find the scripts that a page needs."""

import math
from importlib import resources
from numbers import Real
from pathlib import Path

import jinja2
from markupsafe import Markup

_PACKAGE = Path(__file__).parents[1]


def render(template: str, **values: object) -> bytes:
    """`template` is a path inside the package. Values are escaped, so users' text stays text."""
    text = _ENVIRONMENT.get_template(template).render(values)
    return text.encode(errors="replace")  # A value may be a file name that is not valid Unicode.


def script_files(assets: str) -> dict[str, Path]:
    """The kit's ES modules and those under `assets`, by the names that imports use."""
    paths = (path for top in ("web/assets", assets) for path in (_PACKAGE / top).glob("*/*.js"))
    return {f"{path.parent.name}/{path.name}": path for path in sorted(paths)}


def fixed(value: object, decimals: int, scale: float = 1) -> str:
    """A number with a true minus sign, or a dash if it is unknown."""
    if not isinstance(value, Real) or not math.isfinite(value):
        return "\N{EN DASH}"
    return f"{float(value) * scale:z.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def plain(name: str) -> str:
    """A name of the protocol, such as `bus1_lost`, as capitalised words."""
    words = name.replace("_", " ").replace("bus1", "bus 1").replace("bus2", "bus 2")
    return words[:1].upper() + words[1:]


def _source(path: str) -> Markup:
    return Markup((_PACKAGE / path).read_text("utf-8"))


def _plotly_js() -> Markup:
    """The whole library, so that the page opens offline."""
    text = resources.files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")
    return Markup(text.replace("</script", r"<\/script"))


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_PACKAGE), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_ENVIRONMENT.filters |= {"fixed": fixed, "plain": plain}
_ENVIRONMENT.globals |= {"source": _source, "plotly_js": _plotly_js}
