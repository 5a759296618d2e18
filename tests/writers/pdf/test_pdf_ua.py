"""Test that user chapters conform to PDF/UA-1, and that performance patches change no output."""

import pikepdf

from vcreport.writers.pdf.weasyprint_backend import text_measurement, typeset

EDGE_CASE_TEMPLATE = """\
[*Styled* **link** with `code` and $x^2$](https://example.org/a) and [a long one, {filler}](#deep).

#### Two levels down {{#deep}}

## Back up

###### Far down

1. A list

   with two paragraphs, and
   - a list in it
   - $$\\frac{{a}}{{b}}$$
2. [A link](https://example.org/b)

> 引文，和一个重音 é x̂。

|   | head |
|---|------|
| a |      |
{rows}

```
code
```
"""


def generate_edge_cases():
    return EDGE_CASE_TEMPLATE.format(
        filler="which goes on and on " * 8, rows="\n".join(["| b | c |"] * 60)
    )


def iter_roles(element):
    yield str(element.S)[1:]
    for kid in element.K:
        if isinstance(kid, pikepdf.Dictionary) and "/S" in kid:
            yield from iter_roles(kid)


def test_heading_tags_skip_no_level_and_links_have_one_annotation_per_line(project, built_pdf):
    project.write_chapter(generate_edge_cases())
    with built_pdf().open_pikepdf() as document:
        tag_roles = list(iter_roles(document.Root.StructTreeRoot.K))
        targets = [str(link.A.URI) for link in document.pages[0].Annots if "/A" in link]
    assert [role for role in tag_roles if role[1:].isdigit()] == ["H1", "H2", "H3", "H3", "H4"]
    assert targets == ["https://example.org/a", "https://example.org/b"]
    assert (tag_roles.count("Table"), tag_roles.count("Formula"), tag_roles.count("Lbl")) == (
        1,
        1,
        4,
    )


def test_edge_case_chapter_conforms_to_pdf_ua(book_project, built_pdf, pdf_ua_violations):
    book_project.write(
        "report/en/second.md", f"# Awkward\n\n{generate_edge_cases()}\n\n{'More. ' * 900}"
    )
    assert pdf_ua_violations(built_pdf().path) == []


def test_missing_mark_info_fails_validation(project, built_pdf, pdf_ua_violations, tmp_path):
    with built_pdf().open_pikepdf() as document:
        del document.Root.MarkInfo
        document.save(tmp_path / "broken.pdf")
    assert [rule[:3] for rule in pdf_ua_violations(tmp_path / "broken.pdf")] == ["6.2"]


def test_performance_patches_do_not_change_output(project, built_pdf, monkeypatch):
    project.write_chapter(
        f"{generate_edge_cases()}\n\nCalled^[A note.].\n\n![Growth](figure:growth)"
    )
    rules = "li { margin-inline-start: 9px; border-top: dotted } li::marker { color: red }"
    project.write("templates/custom.css", rules)
    optimized_bytes = built_pdf(cache=False).path.read_bytes()
    monkeypatch.setattr(typeset, "_PERFORMANCE_PATCHES", [])
    monkeypatch.setattr(text_measurement, "_MAX_CACHED_LENGTH", -1)
    assert built_pdf(cache=False).path.read_bytes() == optimized_bytes
