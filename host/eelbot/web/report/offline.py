"""What every page with plots needs to open offline: plotly.js inside it."""

import importlib.util
from pathlib import Path

import jinja2

_MARK = b"<script>/* plotly */"  # No value can forge it: the template escapes "<".
# By default each plot has a button that uploads it, and one that links to plotly's site.
_STAY_OFFLINE = b"\n;Plotly.setPlotConfig({ showSendToCloud: false, displaylogo: false });"


def filled_page(template: Path, **values: object) -> bytes:
    """The template with these values, and with plotly.js at its mark."""
    text: str = jinja2.Template(template.read_text("utf-8"), autoescape=True).render(values)
    # A value may be a file name that is not valid Unicode.
    return text.encode(errors="replace").replace(_MARK, b"<script>" + plotly_js(), 1)


def plotly_js() -> bytes:
    """Found without importing plotly, which is slow."""
    spec = importlib.util.find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("the report needs the plotly package", name="plotly")
    source = (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_bytes()
    return source.replace(b"</script", rb"<\/script") + _STAY_OFFLINE
