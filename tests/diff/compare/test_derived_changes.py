"""Test that derived changes are separated from edits, and do not hide any other change."""

import re
import shutil

import pytest
from support import ROOT, compute_values

import vcreport
from vcreport.diff import diff
from vcreport.plotting import style

NEW_SEED = "seed=7"


def get_edits(changes, language):
    edits = []
    for prose in changes.prose:
        if prose.language == language:
            edits += [(passage.removed, passage.added) for passage in prose.passages]
    return edits


def get_independent_file_changes(changes):
    return {file.name: file.reason for file in changes.figures + changes.files if not file.follows}


def test_new_seed_causes_only_noise_in_default_handout(tmp_path):
    old, new = (
        vcreport.build(ROOT, tmp_path / name, formats="html", overrides=overrides).folder
        for name, overrides in (("old", []), ("new", [NEW_SEED]))
    )
    changes = diff(old, new)
    assert changes.differs
    assert (changes.values, changes.prose, get_independent_file_changes(changes)) == ([], [], {})
    assert "figures/uniform.zh.svg" in [file.name for file in changes.figures]
    without_noise = diff(old, new, ignore_noise=True)
    assert not without_noise.differs
    assert without_noise.figures == without_noise.files == without_noise.folded == []
    assert not diff(old / "results.json", new, ignore_noise=True).differs


def test_conclusion_flipped_by_seed_is_noise(course):
    def get_verdict(seed):
        claim = compute_values("uniform.trials=400", f"seed={seed}")["claims"]["uniform.root_rate"]
        return claim["holds"], claim["decided"]

    flipping_seed = next(seed for seed in range(40) if get_verdict(seed) != get_verdict(52))
    new = course.build_output(f"seed={flipping_seed}")
    assert ("uniform.root_rate", True) in [
        (conclusion.id, conclusion.noise) for conclusion in diff(course.old_output, new).conclusions
    ]
    assert not diff(course.old_output, new, ignore_noise=True).differs


@pytest.mark.parametrize(
    ("language", "old", "new", "expected"),
    [
        ("en", "a fair coin", "a biased coin", [("fair", "biased")]),
        ("en", "25 times", "26 times", [("25", "26")]),
        ("en", "The mean is", "The average is", [("mean", "average")]),
        ("en", " Toss", "\n\nToss", [("", "¶")]),
        ("zh", "很有用", "很好用", [("有", "好")]),
    ],
)
def test_edit_with_new_seed_is_reported(course, language, old, new, expected):
    course.replace_text(f"report/{language}/mine.md", old, new)
    changes = diff(course.old_output, course.build_output(NEW_SEED), ignore_noise=True)
    assert [(prose.chapter, prose.language) for prose in changes.prose] == [("mine", language)]
    assert get_edits(changes, language) == expected
    assert get_independent_file_changes(changes) == {}


def test_edit_with_added_row_is_reported(course):
    course.replace_text("report/en/mine.md", "fair", "biased")
    new = course.build_output("hoeffding.sample_sizes=[10, 25, 50, 75, 100, 200, 500, 1000]")
    assert get_edits(diff(course.old_output, new), "en") == [("fair", "biased")]


def test_invisible_edit_is_not_a_difference(course):
    course.replace_text("report/en/mine.md", "Every bound has content.", "Nothing is vacuous.")
    course.replace_text("report/en/other.md", "Plain", "<!-- a note -->\n\nPlain")
    course.replace_text("report/zh/mine.md", "Toss a", "Toss\na")
    for _ in range(4):
        course.replace_text("report/zh/mine.md", "real", "every")
    assert not diff(course.old_output, course.build_output()).differs


def test_reordered_and_removed_chapters_are_reported(course):
    reorder_changes = diff(
        course.old_output, course.build_output('handout.chapters=["other", "mine"]')
    )
    assert "now in the order other, mine" in reorder_changes.view()
    removal_changes = diff(course.old_output, course.build_output('handout.chapters=["other"]'))
    assert ("mine", "removed") in [(prose.chapter, prose.remark) for prose in removal_changes.prose]
    assert set(get_independent_file_changes(removal_changes)) == {
        "figures/uniform.en.svg",
        "figures/uniform.zh.svg",
    }


def test_template_and_label_edits_with_new_seed_are_reported(course):
    (course.directory / "templates").mkdir()
    (course.directory / "templates/custom.css").write_text("p { color: red }")
    (course.directory / "report/labels").mkdir()
    (course.directory / "report/labels/page.toml").write_text('[en]\ncontents = "Overview"')
    changes = diff(course.old_output, course.build_output(NEW_SEED), ignore_noise=True)
    assert changes.differs
    names = [file.name for file in changes.templates]
    assert names == ["templates/custom.css", "report/labels/page.toml"]


@pytest.mark.parametrize("change", [{"color": "#123456"}, {"marker": "*"}, {"linewidth": 3}])
def test_figure_style_change_with_new_seed_is_reported(course, monkeypatch, change):
    from vcreport.demos import uniform

    monkeypatch.setattr(uniform, "series", lambda index: style.series(index) | change)
    new = course.build_output(NEW_SEED, cache=False, languages="en")
    reasons = get_independent_file_changes(diff(course.old_output, new, ignore_noise=True))
    assert list(reasons) == ["figures/uniform.en.svg"]
    assert "its style changed" in reasons["figures/uniform.en.svg"]


@pytest.mark.parametrize("overrides", [[], [NEW_SEED]])
@pytest.mark.parametrize(
    ("name", "pattern", "replacement"),
    [
        ("handout.en.html", "fair coin", "bent coin"),
        ("handout.en.html", "25 times", "52 times"),
        ("handout.en.html", "Toss", "<s>Toss</s>"),
        ("handout.en.html", "<em>words</em>", "words"),
        ("handout.en.html", "</style>", "p{color:red}</style>"),
        ("handout.en.html", "</body>", "<p>Hello</p></body>"),
        ("handout.en.html", "</body>", "<!-- x --></body>"),
        ("handout.en.html", ' d="M ', ' d="M 1'),
        ("handout.zh-en.html", "很有用", "很没用"),
        ("index.html", "</main>", "Hello</main>"),
        ("handout.en.md", "fair coin", "bent coin"),
        ("tables/uniform-by_grid_size.csv", "100,", "101,"),
        ("figures/uniform.en.svg", ' d="M ', ' d="M 1'),
        ("results.json", "Right rate|the bound", "Something"),
    ],
)
def test_manually_edited_output_file_is_reported(course, overrides, name, pattern, replacement):
    new = course.build_output(*overrides)
    course.rewrite_bytes(
        f"new/{name}",
        lambda content: re.sub(pattern, replacement, content.decode(), count=1).encode(),
    )
    for directories in ((course.old_output, new), (new, course.old_output)):
        changes = diff(*directories, ignore_noise=True)
        assert changes.differs
        assert list(get_independent_file_changes(changes)) == [name]


def test_pdf_with_new_seed_is_noise_unless_edited(course):
    options = {"formats": "pdf", "languages": "en"}
    old, new = (
        course.build_output(output="old", **options),
        course.build_output(NEW_SEED, **options),
    )
    assert not diff(old, new, ignore_noise=True).differs
    pdf = (new / "handout.en.pdf").read_bytes()
    bit_flipped_pdf = pdf[:200] + bytes([pdf[200] ^ 1]) + pdf[201:]
    for edited_pdf in (
        pdf + b"% note\n",
        pdf.replace(b"stream", b"stream ", 1),
        bit_flipped_pdf,
        pdf[:-9],
    ):
        (new / "handout.en.pdf").write_bytes(edited_pdf)
        assert list(get_independent_file_changes(diff(old, new, ignore_noise=True))) == [
            "handout.en.pdf"
        ]

    copy = shutil.copytree(old, course.directory / "copy")
    (copy / "handout.en.pdf").write_bytes(pdf)
    assert list(get_independent_file_changes(diff(old, copy))) == ["handout.en.pdf"]


def test_renderer_change_is_reported(course):
    new = course.copy_output()
    names = ["tables/uniform-by_grid_size.csv", "handout.en.html"]
    course.rewrite_bytes(f"new/{names[0]}", bytes.upper, update_checksum=True)
    course.rewrite_bytes(
        f"new/{names[1]}", lambda content: content.replace(b"<em>", b"<i>"), update_checksum=True
    )
    assert list(get_independent_file_changes(diff(course.old_output, new))) == names


def test_missing_figure_is_reported(course):
    new = course.copy_output()
    (new / "figures/uniform.en.svg").unlink()
    assert get_independent_file_changes(diff(course.old_output, new)) == {
        "figures/uniform.en.svg": f"it is missing from {new}"
    }


@pytest.mark.parametrize(
    ("options", "expected_prefix"),
    [
        ({"languages": "en"}, "the language zh"),
        ({"languages": "en,zh"}, "handout.zh-en.html"),
        ({"formats": "md"}, "HTML"),
        ({"figures": "png"}, "PNG"),
    ],
)
def test_language_or_format_in_one_build_is_listed_as_not_compared(
    course, options, expected_prefix
):
    new = course.build_output(**options)
    for directories in ((course.old_output, new), (new, course.old_output)):
        changes = diff(*directories)
        assert not changes.differs
        assert any(text.startswith(expected_prefix) for text in changes.not_compared)


def test_no_solutions_option_is_reported_as_setting(course):
    changes = diff(course.old_output, course.build_output(solutions=False))
    assert [(setting.key, setting.old, setting.new) for setting in changes.settings] == [
        ("--no-solutions", False, True)
    ]


def test_value_dependent_colours_are_not_a_style_change(course):
    course.replace_text("report/en/other.md", "Plain", "![Grid](figure:swaps-grid)\n\nPlain")
    labels = 'swaps.first_labels="111111000111"', 'swaps.second_labels="010101010101"'
    changes = diff(course.build_output(output="first"), course.build_output(*labels))
    assert changes.figures and get_independent_file_changes(changes) == {}
