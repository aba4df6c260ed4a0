"""HTML: the article, without the site around it."""

from pathlib import Path

import regex

from topicsum.common.text.blocks import Kind
from topicsum.reading.document import Document
from topicsum.reading.flow import Flow
from topicsum.reading.limits import MAX_TEXT_BYTES, read_decoded
from topicsum.reading.markup import Element, add_html, labels_of, parse_html

_LINK_SHARE = 0.7  # of a menu's text, at least
_FEWEST_LINKS = 2
_ARTICLE_SHARE = 0.2  # of a page's text, at least
_SHARE_AMONG_POSTS = 0.7

_BOILERPLATE = regex.compile(
    r"(?i)(?:^|[\s_-])(?:nav|navbar|navigation|(?:sub|main)?menu|breadcrumbs?|sidebar|footer|masthead|banner|contentinfo"
    r"|complementary|search|dialog|modal|popup|cookies?|consent|newsletter|subscribe|signup|share|sharing|social|related"
    r"|recommended|promo|sponsored|ads?|advert\w*|comments?|pagination|pager|skip|toolbar|editsection|navbox|noprint"
    r"|sr-only|visually-?hidden|screen-reader-text)(?:[\s_-]|$)"
)
_SLUG = regex.compile(r"[\W_\d]+")


def read_html(path: Path) -> Document:
    root = parse_html(read_decoded(path, MAX_TEXT_BYTES), path)
    flow = Flow(path)
    title = root.xpath("normalize-space((//h1)[1])") or root.get("title", "")
    article = _article(root)
    if article.find(".//h1") is None and title != article.xpath("normalize-space((.//h2)[1])"):
        flow.add(Kind.HEADING, title)
    add_html(flow, article)
    return flow.build()


def _article(root: Element) -> Element:
    # For each element: its characters outside links, and those inside.
    prose: dict[Element, int] = {}
    linked: dict[Element, int] = {}
    for element in reversed(list(root.iter())):
        own = sum(len((text or "").strip()) for text in (element.text, *(child.tail for child in element)))
        prose[element] = own + sum(prose[child] for child in element)
        linked[element] = sum(linked[child] for child in element)
        if element.tag == "a" and element.get("href"):
            prose[element], linked[element] = 0, prose[element] + linked[element]

    article = root
    for marked in (".//main | .//*[@role='main']", ".//article | .//*[@itemprop='articleBody']"):
        largest = max(article.xpath(marked), key=prose.__getitem__, default=article)
        # A page of several posts is read whole. Long comments do not count against the one article.
        rivals = sum(prose[other] for other in article.xpath(marked) if other.getparent() is largest.getparent())
        is_teaser = largest.tag == "article" and largest.find(".//h1") is None and 2 * prose[largest] < prose[article]
        is_large = prose[largest] >= max(_ARTICLE_SHARE * prose[article], _SHARE_AMONG_POSTS * rivals)
        if is_large and not is_teaser and not _is_boilerplate(largest, in_whole_page=False):
            article = largest

    def prune(parent: Element) -> None:
        for element in list(parent):
            is_linked = linked[element] > _LINK_SHARE * (linked[element] + prose[element])
            is_menu = is_linked and _is_menu(element, article is root)
            # A wrapper of the whole text may have any name, such as "with-sidebar".
            if 2 * prose[element] <= prose[article] and (is_menu or _is_boilerplate(element, article is root)):
                element.drop_tree()
            elif element.tag != "pre":
                prune(element)

    if prose[article]:
        prune(article)
    return article


def _is_boilerplate(element: Element, in_whole_page: bool) -> bool:
    if element.tag in ("nav", "footer", "dialog"):
        return "note" not in labels_of(element)
    if element.tag in ("aside", "header", "form"):
        is_outside = in_whole_page and element.getparent().tag not in ("section", "article")
        if (is_outside or element.tag == "form") and element.find(".//h1") is None and "note" not in labels_of(element):
            return True
    if element.tag not in ("div", "section", "aside", "ul", "ol", "p", "span", "a", "table", "td", "header"):
        return False
    # A section's id is often made from its heading, such as "related-work" or "search".
    heading = element.xpath("string((h1 | h2 | h3 | h4)[1])")
    is_named_by_heading = heading and _SLUG.sub("", heading).lower() == _SLUG.sub("", element.get("id", "")).lower()
    labels = element.get("class", "") if is_named_by_heading and not in_whole_page else labels_of(element)
    return bool(_BOILERPLATE.search(labels)) and element.find(".//h1") is None


def _is_menu(element: Element, in_whole_page: bool) -> bool:
    """Of an element that is mostly links. In an article, only a table of contents is a menu."""
    if element.tag not in ("ul", "ol", "div", "p", "td", "table") or element.xpath(
        ".//h1 | .//th | self::td[../../tr/th]"
    ):
        return False
    targets = element.xpath(".//a/@href")
    if len(targets) < _FEWEST_LINKS:
        return False
    before = element.getprevious()
    has_lead_in = before is not None and before.text_content().rstrip().endswith(":")
    return not has_lead_in and (in_whole_page or all(target.startswith("#") for target in targets))
