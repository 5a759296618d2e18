"""Test that each variant gets its own values, however its chapter reads the demo."""

import re

import pytest

DEMO = """
import vcreport as vc

def run(settings, context):
    x = int(1e9 * context.stream().random())
    return vc.Outcome({"x": x}, [vc.theorem("mydemo.holds", True, x=x)])
"""
VARIANTS = "ABC"


def build_variant_values(project, chapter_body, **options):
    """Build a sheet from `chapter_body`, and return the number after x= in each variant."""
    project.write("report/en/quiz.md", f"# Quiz\n\n{chapter_body}\n")
    project.build(**options)
    pages = [project.read(f"quiz/{variant}.en.html") for variant in VARIANTS]
    return [int(re.search(r"x=(\d+)", page.partition("<main")[2])[1]) for page in pages]


@pytest.mark.parametrize("cache", [True, False])
@pytest.mark.parametrize(
    "chapter_body",
    [
        '{% set d = demos %}x={{ d["my" ~ "demo"].x }}',
        'x={{ claims["mydemo.holds"]["values"].x }}',
        '{% set c = claims %}x={{ c["my" ~ "demo.holds"]["values"].x }}',
        'x={{ demos.get("mydemo").x }}',
        '{% for name, values in demos.items() if name == "mydemo" %}x={{ values.x }}{% endfor %}',
    ],
    ids=["alias", "claim", "claim_alias", "get", "loop"],
)
def test_indirect_read_gives_each_variant_its_values(project, chapter_body, cache):
    project.write("report/demos/mydemo.py", DEMO)
    project.write_settings(
        f'[documents.quiz]\nkind = "sheet"\nchapters = ["quiz"]\nvariants = {list(VARIANTS)}'
    )
    values = build_variant_values(project, chapter_body, cache=cache)
    assert len(set(values)) == len(VARIANTS)
    assert values == build_variant_values(project, "x={{ demos.mydemo.x }}")
