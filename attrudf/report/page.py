"""The page: its content as JSON, and a script that draws one table at a time."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template
from typing import Any


def render(title: str, content: dict[str, Any]) -> str:
    page, style, script = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", "page.js")
    )
    data = json.dumps({"title": title, **content}, separators=(",", ":"))
    return Template(page).substitute(
        title=html.escape(title).encode("ascii", "xmlcharrefreplace").decode(),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}",
        data=data.replace("<", r"\u003c"),  # so that no name can end the element
    )


def _source(text: str) -> str:
    """What lets the browser use this text, and no other, as a style or a script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
