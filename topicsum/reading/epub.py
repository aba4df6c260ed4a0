"""EPUB: the chapters in reading order."""

import posixpath
from pathlib import Path
from urllib.parse import unquote

from topicsum.common.errors import InputError
from topicsum.common.text.blocks import Kind
from topicsum.common.text.encoding import decode
from topicsum.reading.archive import open_archive, parse_xml
from topicsum.reading.document import Document
from topicsum.reading.flow import Flow
from topicsum.reading.markup import add_html, parse_html

_ENCRYPTION = "META-INF/encryption.xml"


def read_epub(path: Path) -> Document:
    flow = Flow(path)
    with open_archive(path) as archive:
        container = parse_xml(archive.read("META-INF/container.xml"), path)
        package_name = container.find(".//{*}rootfile").get("full-path")
        package = parse_xml(archive.read(package_name), path)
        chapters = {
            item.get("id"): posixpath.normpath(
                posixpath.join(posixpath.dirname(package_name), unquote(item.get("href")))
            )
            for item in package.iterfind(".//{*}item")
            if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
        }
        if _ENCRYPTION in archive.namelist():
            references = parse_xml(archive.read(_ENCRYPTION), path).iterfind(".//{*}CipherReference")
            if {unquote(reference.get("URI", "")) for reference in references} & set(chapters.values()):
                raise InputError(f"{path}: the book is locked by DRM")
        flow.add(Kind.HEADING, package.findtext(".//{*}title") or "")
        order = (chapters.get(entry.get("idref")) for entry in package.iterfind(".//{*}itemref"))
        for name in dict.fromkeys(filter(None, order)):
            add_html(flow, parse_html(decode(archive.read(name), path), path))
    return flow.build()
