"""Test that comments in stylesheets and templates are not published."""

import pytest

from vcreport.writers.comments import strip_css_comments, strip_html_comments


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("a { /* it's\n*/ b: c } /* open", "a {  b: c } "),
        ("a/* x */b", "a/**/b"),
        ('a { content: "\\"/* x */" }', 'a { content: "\\"/* x */" }'),
        ("a { b: url(data:x/*y*/) } /*! z */", "a { b: url(data:x/*y*/) } "),
    ],
)
def test_strip_css_comments_preserves_tokens(css, expected):
    assert strip_css_comments(css) == expected


@pytest.mark.parametrize(
    "page",
    [
        '<p title="<!-- a -->">b</p><textarea><!-- c --></textarea>',
        '<script>a = "<!-- b --> // c"; d = `\n// e\n`; f = /[/*]/;</script>',
        '<script type="text/plain"> // a</script>',
        "<script>/*! License */</script>",
    ],
)
def test_strip_html_comments_preserves_literals(page):
    assert strip_html_comments(page) == page


def test_comments_in_user_templates_are_not_published(project):
    project.write("templates/custom.css", "/* SECRET */ .kept { color: red }")
    project.write("templates/page.js", "// SECRET\nconst kept = 1; /* SECRET */\n")
    project.write("templates/index.html", "<!-- SECRET --><style>/* SECRET */</style><p>kept")
    project.build()
    page = project.read("handout.en.html")
    assert ".kept { color: red }" in page and "const kept = 1;" in page
    assert project.read("index.html").startswith("<style></style><p>kept")
    assert "SECRET" not in page
