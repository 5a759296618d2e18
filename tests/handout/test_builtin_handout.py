"""Test that the built-in chapters match across languages and render under any valid settings."""

import json
import random
import re

import pytest
from jinja2 import nodes
from support import (
    SOURCES,
    compute_values,
    get_labels,
    load_chapter_tree,
    load_settings,
    read_directory,
    render_figure_svgs,
    resolve_chapters,
)

import vcreport
from vcreport.document import nodes as tree_nodes
from vcreport.document.pairing import get_row_kind
from vcreport.parser.tree_builder.formulas import join_latex_parts
from vcreport.templating.delimiters import escape_literal_delimiters
from vcreport.templating.render import get_jinja_environment

CHAPTERS = load_settings().handout.chapters
# Only users' copies of earlier chapter versions use these claims.
LEGACY_CLAIMS = {
    "bounds.large_saving",
    "hoeffding.fewer_suffice",
    "line_classes.runs",
    "point_sets.local_dimension",
    "uniform.excess_falls_faster",
}


def extract_values_and_claims(language, name):
    """Return the attribute accesses and claim ids in a chapter's source, on all branches."""
    source = SOURCES.read_text(f"report/{language}/{name}.md")
    template = get_jinja_environment().parse(escape_literal_delimiters(source, (), ()))
    attributes = {repr(node) for node in template.find_all(nodes.Getattr)}
    # Only English reads `loop`, to put "and" before the last item of a list.
    attributes = {attribute for attribute in attributes if "name='loop'" not in attribute}
    return attributes, set(re.findall(r'{% claim "([^"]+)"', source))


@pytest.mark.parametrize("name", CHAPTERS)
def test_both_languages_use_same_values_claims_formulas_and_references(name):
    assert extract_values_and_claims("zh", name) == extract_values_and_claims("en", name)
    zh, en = (load_chapter_tree(name, language) for language in ("zh", "en"))
    assert (zh.language, en.language) == ("zh", "en")

    def extract_structure(chapter):
        return (
            {
                " ".join(join_latex_parts(f.children).split())
                for f in chapter.find_all(tree_nodes.Formula)
            },
            {reference.name for reference in chapter.find_all(tree_nodes.Reference)},
            [target.name for target in chapter.find_all(tree_nodes.Target)],
            [get_row_kind(block) for block in chapter.children],
        )

    assert extract_structure(zh) == extract_structure(en)


def test_both_languages_have_same_label_keys():
    def get_key_tree(table):
        return {
            key: get_key_tree(value) if isinstance(value, dict) else None
            for key, value in table.items()
        }

    assert get_key_tree(get_labels()["zh"]) == get_key_tree(get_labels()["en"])


def test_every_claim_except_legacy_ones_is_used_by_a_chapter():
    sources = "".join(SOURCES.read_text(f"report/en/{name}.md") for name in CHAPTERS)
    used_claims = set(re.findall(r'(?:{% claim |claims\[)"([^"]+)"', sources))
    assert set(compute_values()["claims"]) - used_claims == LEGACY_CLAIMS


def generate_overrides(seed):
    rng = random.Random(seed)

    def sample_choices(*choices):
        return rng.sample(choices, rng.randint(1, 3))

    def generate_points():
        return [[rng.randint(0, 2), rng.randint(0, 2)] for _ in range(rng.randint(0, 5))]

    overrides = {
        "seed": seed,
        "hoeffding.gamma": rng.choice([0.001, 0.1, 0.2, 0.5, 0.6, 0.99]),
        "hoeffding.rates": sample_choices(0, 1, 0.5, 0.1, 0.97),
        "hoeffding.sample_sizes": sample_choices(1, 2, 11, 100, 40000),
        "hoeffding.delta": rng.choice([1e-9, 0.05, 0.9]),
        "uniform.noise": rng.choice([0, 0.1, 0.49, 0.5]),
        "uniform.threshold": rng.choice([0, 0.3, 0.31415, 1]),
        "uniform.trials": rng.choice([1, 20, 200]),
        "uniform.delta": rng.choice([0.001, 0.05, 0.9]),
        "uniform.grid_sizes": sample_choices(2, 3, 101, 1000001),
        "uniform.sample_sizes": sample_choices(1, 25, 100, 400),
        "symmetrization.sample_size": rng.choice([1, 30, 400]),
        "growth.sizes": sample_choices(1, 2, 3, 9, 40),
        "point_sets.square.points": rng.choice(
            [[[0, 0], [1, 1], [2, 2], [3, 3]], generate_points()]
        ),
        "point_sets.triangle.points": generate_points(),
        "sauer.delete": rng.randint(1, 4),
        "swaps.rho": sample_choices(0, 0.3, 0.5, 1),
        "bounds.epsilon": rng.choice([1e-6, 0.1, 0.9]),
        "bounds.delta": rng.choice([1e-30, 0.05, 0.9]),
        "overfitting.target": rng.choice([[0, 1], [0.15, 0.35, 0.6, 0.85], ["1/3", 0.334]]),
        "overfitting.noise": rng.choice([0, 0.15, 0.5]),
        "overfitting.sample_size": rng.choice([1, 2, 60]),
        "overfitting.trials": rng.choice([10, 100]),
        "sample_complexity.epsilon": rng.choice([0.001, 0.125]),
        "sample_complexity.delta": rng.choice([1e-6, 0.28]),
        "sample_complexity.trials": rng.choice([1, 50]),
        "model_selection.sample_sizes": sample_choices(2, 3, 100, 2000),
        "model_selection.validation_share": rng.choice([0.001, 0.25, 0.999]),
        "model_selection.trials": rng.choice([10, 40]),
        "rademacher.points": rng.choice([5, 12]),
        "rademacher.sample_size": rng.choice([1, 2, 12, 400]),
    }
    return tuple(f"{key}={value}" for key, value in overrides.items())


@pytest.mark.parametrize("seed", range(10))
def test_random_settings_render_without_nan_or_omissions(seed):
    overrides = generate_overrides(seed)
    for language in ("zh", "en"):
        for chapter in resolve_chapters(language, *overrides).values():
            assert not re.search(r"(?<![\\\w])(nan|inf)\b|omitted|略去", chapter.markdown)
    for svg in render_figure_svgs("zh", *overrides).values():
        assert not re.search(rb"\b(nan|inf)\b", svg)


@pytest.mark.parametrize("name", CHAPTERS)
def test_standalone_chapter_has_no_dangling_links(name):
    override = f'handout.chapters=["{name}"]'
    chapter_trees = [
        load_chapter_tree(chapter_name, "en", override)
        for chapter_name in resolve_chapters("en", override)
    ]
    links, targets = set(), set()
    for chapter in chapter_trees:
        links.update(link.address for link in chapter.find_all(tree_nodes.Reference))
        targets.update(f"#{target.name}" for target in chapter.find_all(tree_nodes.Target))
    assert links <= {"", *targets}
    assert chapter_trees[0].name == name


def test_student_output_contains_no_solutions(tmp_path):
    output = vcreport.build(tmp_path, formats="html", jobs=1).folder
    results = json.loads((output / "results.json").read_bytes())
    solution_ids = [id for id in results["claims"] if id.startswith("solutions.")]
    assert len(solution_ids) >= 8
    sentences = [results["claims"][id]["sentence"]["en"] for id in solution_ids]

    vcreport.build(tmp_path, formats="html", languages="en", solutions=False, jobs=1)
    output_text = b"".join(read_directory(output).values()).decode()
    assert not [text for text in [*solution_ids, *sentences, "<details"] if text in output_text]
    stored_demos = json.loads((output / "results.json").read_bytes())["demos"]
    assert "solutions" not in stored_demos
    assert set(stored_demos["practice"]["test_set"]) == {"errors", "m", "delta"}


def test_sufficient_sample_size_is_not_rounded_down():
    chapters_by_name = resolve_chapters(
        "en", "hoeffding.tolerances=[0.00001]", 'handout.chapters=["one-hypothesis"]'
    )
    assert "| 18444397271 |" in chapters_by_name["one-hypothesis"].markdown
