"""Test that each variant of a sheet runs exactly the demos that it reads."""

import pytest

DEMO = """
import vcreport as vc

def run(settings, context):
    if context.variant == "BROKEN":
        raise ValueError("not for this variant")
    claims = [vc.observation("CLAIM_ID", True)] if context.variant == "A" else []
    return vc.Outcome({"name": f"value-{context.variant}"}, claims)
"""


def build_sheet(project, body, variants, claim_id="d.extra"):
    project.write_settings(
        f'[documents.hw]\nkind = "sheet"\nchapters = ["hw"]\nvariants = {variants}'
    )
    project.write("report/demos/d.py", DEMO.replace("CLAIM_ID", claim_id))
    project.write("report/en/hw.md", f"# Sheet\n\n{body}\n")
    project.build()


@pytest.mark.parametrize("claim_id", ["d.extra", "unprefixed"])
def test_claim_of_one_variant_is_found(project, claim_id):
    body = f'{{% if "{claim_id}" in claims %}}HASCLAIM{{% else %}}NOCLAIM{{% endif %}}'
    build_sheet(project, body, ["A", "B"], claim_id)
    assert "HASCLAIM" in project.read("hw/A.en.html")
    assert "NOCLAIM" in project.read("hw/B.en.html")


def test_demo_that_fails_for_variant_that_does_not_read_it_is_ignored(project):
    build_sheet(project, '{% if variant == "A" %}{{ demos.d.name }}{% endif %}', ["A", "BROKEN"])
    assert "value-A" in project.read("hw/A.en.html")
    assert "value-" not in project.read("hw/BROKEN.en.html")


def test_demo_that_fails_for_variant_that_reads_it_stops_build(project):
    with pytest.raises(ValueError, match=r"(?s)not for this variant.*variant 'BROKEN'"):
        build_sheet(project, "{{ demos.d.name }}", ["A", "BROKEN"])


def test_label_with_huge_integer_is_printed(project):
    project.write("report/labels/mine.toml", f"[en]\ncount = {10**20}")
    project.write_chapter("{{ labels.mine.count }}")
    project.build()
    assert str(10**20) in project.read("handout.en.md")
