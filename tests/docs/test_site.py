"""The site that `make docs` built: what it holds, where it links, and what it loads."""

import functools
import html
import json
import os
import re
import subprocess
from urllib.parse import unquote, urlsplit

import pytest
from page_blocks import PAGES, ROOT

from gen.dtype_rules import Rules
from gen.load import load
from gen.model import Param
from gen.site import examples, operators

SITE = ROOT / "build/site"
SPEC = load(ROOT / "spec/ops")
ADDRESS = re.compile(r'<(\w+)\s[^>]*?\b(?:href|src)="([^"]*)"')


@functools.cache
def read(path):
    with open(SITE / path, encoding="utf-8") as file:
        return file.read()


@functools.cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', read(path)))


def words(markup):
    """The text of a page's article."""
    article = re.search("<article.*</article>", markup, re.DOTALL)[0]
    return html.unescape(re.sub("<[^>]*>", "", article))


def test_links_lead_somewhere_and_nothing_is_loaded_from_another_host():
    links = set()
    for file in set(SITE.rglob("*.html")) - {SITE / "404.html"}:  # whose links start at the root
        folder = str(file.parent)
        for tag, address in ADDRESS.findall(read(str(file))):
            links.add((tag, folder, file.name + address if address.startswith("#") else address))
    assert len(links) > len(SPEC.ops)
    for tag, folder, address in links:
        parts = urlsplit(html.unescape(address))
        if parts.scheme or parts.netloc:
            assert tag == "a", address
            continue
        target = os.path.normpath(f"{folder}/{unquote(parts.path)}")
        target += "/index.html" * os.path.isdir(target)
        assert os.path.isfile(target), (folder, address)
        assert not parts.fragment or unquote(parts.fragment) in anchors(target), (folder, address)
    for sheet in SITE.rglob("*.css"):
        assert not re.search(r"""@import|url\(['"]?(https?:)?//""", sheet.read_text()), sheet


def test_every_written_page_is_in_the_navigation():
    navigation = (ROOT / "build/docs/mkdocs.yml").read_text().partition("\nnav:")[2]
    assert all(f"- {page.relative_to(ROOT)}\n" in navigation for page in PAGES)


def test_an_operators_page_shows_its_entry_and_the_examples_that_are_tested():
    rules = Rules(SPEC)
    for op in (op for op in SPEC.ops if not op.private):
        shown = words(read(f"operators/{op.name}.html"))
        for doc in (op.doc, *(param.doc for param in op.params)):
            assert " ".join(doc.split()).replace("`", "") in shown, op.name
        assert op.ufunc or (op.map or op.compose or "").strip() in shown, op.name
        assert all(title in shown for title in ("Gradient", "Dtypes and devices")), op.name
        for example in examples.of(op, rules):
            assert len(example.sources) == 5 or "only Python has" in shown, op.name
            assert all(source in shown for source in example.sources.values()), op.name


def test_the_c_reference_has_every_function_of_the_headers():
    for header in (ROOT / "src/include").rglob("*.h"):
        name = "_".join(header.relative_to(ROOT / "src/include").with_suffix("").parts)
        shown = words(read(f"c/{name}.html"))
        declared = re.findall(r"^\w[^(\n]*\b(?:MX|NN)\w+\([^;]*;", header.read_text(), re.MULTILINE)
        assert [each for each in declared if each not in shown] == []


@pytest.mark.parametrize(
    "place",
    [
        "operators/Convolution.html",
        "iterators/CSVIter.html",
        "python/mxnet.gluon.html#Trainer",
        "python/mxnet.gluon.nn.html#Conv2D",
        "python/mxnet.ndarray.html#NDArray",
        "python/mxnet.numpy.html#einsum",
        "c/mxnet_c_predict_api.html#MXPredCreate",
        "docs/environment.html",
    ],
)
def test_the_search_knows(place):
    index = json.loads(read("search/search_index.json"))
    assert place in {entry["location"] for entry in index["docs"]}


@pytest.mark.parametrize(
    "text",
    [
        "<script>f()</script> &amp; <img src=x onerror=f()> a*b*c _d_ __e__ | f \\* {: #g }",
        "# [link](elsewhere.md) ![image](x.png) <https://example.org> ``` ~~~",
        '1. first --- === "tab"',
    ],
)
def test_the_specs_text_stays_text(text, tmp_path):
    spec = load(ROOT / "spec/ops")
    op = spec.by_name["relu"]
    op.doc = text
    op.params = [Param("odd", "string", text, required=False, default="<b>|`")]
    op.map = "data  # </code><script>\n'''\n```\n<script>'''"
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages/index.md").write_text(operators.operator_page(spec, op, []))
    (tmp_path / "mkdocs.yml").write_text((ROOT / "docs/site/mkdocs.yml").read_text())
    subprocess.run([os.environ["MKDOCS"], "build", "-q", "--no-strict"], cwd=tmp_path, check=True)
    built = (tmp_path / "site/index.html").read_text()
    assert words(built).replace("`", "").count(text.replace("`", "")) == 2
    assert "'<b>|`'" in words(built) and op.map in words(built)
