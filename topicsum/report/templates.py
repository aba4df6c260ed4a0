"""Fills the HTML templates in this folder. Every value is escaped unless a template marks it safe."""

import base64
import hashlib
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_HERE = Path(__file__).parent
_ENVIRONMENT = Environment(loader=FileSystemLoader(_HERE), autoescape=True, undefined=StrictUndefined)


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


def assets(*names: str) -> dict[str, str]:
    """The style and script to put inline, and the hash by which a page's policy allows that script and no other."""
    style, script = (
        "".join((_HERE / f"{name}.{kind}").read_text(encoding="utf-8") for name in names) for kind in ("css", "js")
    )
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"style": style, "script": script, "script_hash": script_hash}
