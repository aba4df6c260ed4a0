"""Jupyter notebooks: the text, the code, and what the code printed."""

import json
from pathlib import Path

from topicsum.common.text.blocks import Kind
from topicsum.reading.document import Document
from topicsum.reading.flow import Flow
from topicsum.reading.limits import MAX_TEXT_BYTES, read_decoded
from topicsum.reading.markdown import add_markdown
from topicsum.reading.markup import add_html, parse_html

_LONGEST_OUTPUT = 2000  # characters; a longer one is a log or a dump


def read_notebook(path: Path) -> Document:
    flow = Flow(path)
    for cell in json.loads(read_decoded(path, MAX_TEXT_BYTES))["cells"]:
        if cell["cell_type"] == "markdown":
            add_markdown(flow, "".join(cell["source"]))
        elif cell["cell_type"] == "code":
            flow.add(Kind.CODE, "".join(cell["source"]))
        for output in cell.get("outputs", ()):
            forms = {name: "".join(form) for name, form in output.get("data", {}).items() if name.startswith("text/")}
            printed = "".join(output["text"]) if output.get("name") == "stdout" else forms.get("text/plain", "")
            if "text/markdown" in forms:
                add_markdown(flow, forms["text/markdown"])
            elif "<table" in forms.get("text/html", ""):
                add_html(flow, parse_html(forms["text/html"], path))
            elif len(printed) <= _LONGEST_OUTPUT and not printed.startswith("<"):  # as in "<Figure size 640x480>"
                flow.add(Kind.CODE, printed)
    return flow.build()
