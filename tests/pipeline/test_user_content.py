"""Test that a user's text is escaped, and that only the project's files are embedded."""

import csv
import html
import io
import json
import socket

import pytest
from PIL import Image
from support import read_directory, read_pdf_pages

SPECIAL_CHARACTERS = '=<script>alert(1)</script> {{ 7*7 }} $x$ *a* ../ "q" \\ 中'
SVG_TEMPLATE = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30">%s</svg>'


@pytest.fixture
def reserved_host():
    """Yield a loopback host and port for the URLs that a build must reject, and never fetch."""
    with socket.socket() as reserved_socket:
        reserved_socket.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved_socket.getsockname()[1]}"


def remove_whitespace(text):
    return "".join(text.split())


def test_titles_and_point_set_names_appear_verbatim(project):
    toml_string = json.dumps(SPECIAL_CHARACTERS, ensure_ascii=False)
    project.write_settings(
        f"title = {toml_string}\nauthor = {toml_string}\n"
        f'[point_sets.{toml_string}]\nclass = "halfplane"\npoints = [[0, 0], [1, 2]]',
        chapters='["half-planes"]',
    )
    project.build(formats="html,pdf")

    for name in ("handout.en.html", "index.html"):
        assert "<script>alert" not in project.read(name)
        assert html.unescape(project.read(name)).count(SPECIAL_CHARACTERS) >= 3
    main_html = project.read("handout.en.html").partition("<main")[2]
    assert html.escape(SPECIAL_CHARACTERS, quote=False) in main_html
    expected_text = remove_whitespace(SPECIAL_CHARACTERS)
    pdf_pages = read_pdf_pages(project.output / "handout.en.pdf")
    first_page, *later_pages = map(remove_whitespace, pdf_pages)
    assert first_page.count(expected_text) >= 2
    assert "".join(later_pages).count(expected_text) > len(later_pages), "running heads and body"
    table = project.read("tables/point_sets-summary.csv").removeprefix("\ufeff")
    *_, last_row = csv.DictReader(io.StringIO(table))
    assert last_row["name"] == f"'{SPECIAL_CHARACTERS}"
    assert not any("script" in name for name in read_directory(project.output))


def test_images_are_embedded_and_copied_for_markdown(project):
    Image.new("RGB", (9, 9), "teal").save(project.directory / "report/成 绩.png")
    project.write("report/plot.svg", SVG_TEMPLATE % '<text y="20" font-family="Arial">你好</text>')
    project.write_chapter("![Scores](<../成 绩.png>)\n\n![Plot](../plot.svg){width=50%}")
    image_paths = [name for name in project.build(formats="html,pdf").files if "images/" in name]
    assert len(image_paths) == 2
    assert all(f"]({name}" in project.read("handout.en.md") for name in image_paths)
    assert project.read("handout.en.html").count('<img src="data:image/') == 2
    assert 'style="width:50%"' in project.read("handout.en.html")
    assert "你好" in read_pdf_pages(project.output / "handout.en.pdf")[0]


@pytest.mark.parametrize(
    ("url", "expected_message"),
    [
        ("https://HOST/a.png", "a file under report/"),
        ("/somewhere/a.png", "a file under report/"),
        ("../../../outside.png", "under the project's report/"),
        ("../link.png", "outside the project"),
        ("../report.toml", "is not one of"),
        ("../absent.png", "there is no image"),
        ("../damaged.png", "damaged"),
        ("../linking.svg", "refers to another file"),
        ("../script.svg", "contains a script"),
    ],
)
def test_invalid_image_is_rejected(project, tmp_path, reserved_host, url, expected_message):
    Image.new("L", (1, 1)).save(tmp_path / "outside.png")
    (project.directory / "report/link.png").symlink_to(tmp_path / "outside.png")
    project.write("report/damaged.png", b"\x89PNG\r\n")
    project.write("report/linking.svg", SVG_TEMPLATE % '<image href="../../outside.png"/>')
    project.write("report/script.svg", SVG_TEMPLATE % "<script/>")
    project.write_chapter(f"![Text]({url})".replace("HOST", reserved_host))
    assert expected_message in project.get_build_error()


def test_directory_symlink_is_followed_only_within_project(project, tmp_path):
    (project.directory / "report/en").rename(project.directory / "english")
    (project.directory / "report/en").symlink_to(project.directory / "english")
    assert "handout.en.md" in project.build().files
    (project.directory / "report/zh").symlink_to(tmp_path)
    assert "points outside the project" in project.get_build_error()


def test_custom_css_and_its_images_apply_to_html_and_pdf(project):
    Image.new("L", (1, 1)).save(project.directory / "report/logo.png")
    project.write(
        "templates/custom.css",
        'h1 { background: url("../report/logo.png") } h1::after { content: "</style>Draft" }',
    )
    project.build(formats="html,pdf")
    style = project.read("handout.en.html").partition("</style>")[0]
    assert 'url("data:image/png' in style and "Draft" in style
    assert "Draft" in read_pdf_pages(project.output / "handout.en.pdf")[0]


@pytest.mark.parametrize(
    "css",
    [
        '@import "other.css";',
        "p { background: URL(https://HOST/a.png) }",
        'p { background: image-set("//HOST/a.png" 1x) }',
        "@media print { p { background: url(../../a.png) } }",
    ],
)
def test_css_with_external_resource_is_rejected(project, reserved_host, css):
    project.write("templates/custom.css", "\n" + css.replace("HOST", reserved_host))
    assert project.get_build_error().startswith("templates/custom.css:2: ")


def test_file_url_in_pdf_template_is_rejected(project, tmp_path):
    Image.new("L", (1, 1)).save(tmp_path / "outside.png")
    image = f'<img alt="a" src="{(tmp_path / "outside.png").as_uri()}">'
    project.write("templates/print.html", f'<html lang="en"><title>t</title>{image}')
    assert "disallowed protocol" in project.get_build_error(formats="pdf")


def test_template_error_reports_its_line(project):
    project.write("templates/handout.html", "<html>\n{{ nothing }}")
    assert project.get_build_error() == "templates/handout.html:2: 'nothing' is undefined"
