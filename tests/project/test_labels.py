"""Test the merging of a project's label files over the built-in ones."""

import json

import pytest

from vcreport.errors import InputError
from vcreport.project.labels import load_labels
from vcreport.project.sources import read_sources


def load_topic(project, topic, text):
    """Write `text` as the label file of `topic`, and return the topic's labels by language."""
    project.write(f"report/labels/{topic}.toml", text)
    return {
        language: topics[topic]
        for language, topics in load_labels(read_sources(project.directory)).items()
    }


def test_decimal_and_date_labels_keep_source_text(project):
    labels = load_topic(
        project, "mine", "[en]\nrate = 0.50\ncount = 3\nday = 2027-03-01\nall = [1.5]"
    )
    expected = {"rate": "0.50", "count": 3, "day": "2027-03-01", "all": ["1.5"]}
    assert json.loads(json.dumps(labels["en"])) == expected


def test_missing_label_falls_back_to_other_language(project):
    labels = load_topic(project, "mine", '[zh]\na = "甲"\n[en]\na = "A"\nb = "B"')
    assert labels == {"zh": {"a": "甲", "b": "B"}, "en": {"a": "A", "b": "B"}}


def test_project_can_add_block_kinds(project):
    labels = load_topic(project, "page", '[en.kinds]\nconjecture = "Conjecture"')
    assert (
        labels["en"]["kinds"]["conjecture"] == labels["zh"]["kinds"]["conjecture"] == "Conjecture"
    )
    assert labels["zh"]["kinds"]["theorem"] == "定理"


def test_demo_replacing_builtin_can_define_new_labels(project):
    project.write("report/demos/growth.py", "")
    assert load_topic(project, "growth", '[en]\nnew = "{n} new"')["en"]["new"] == "{n} new"


@pytest.mark.parametrize(
    ("topic", "text", "expected_prefix"),
    [
        (
            "page",
            '[zh]\n[en]\ncontent = "A"',
            "3: en.content is not a label; did you mean contents",
        ),
        ("page", "[en]\n\ncontents = 3", '3: en.contents: found 3; write it like "Contents"'),
        ("page", "[en.kinds]\nconjecture = 3", "2: en.kinds.conjecture: found 3"),
        ("page", "[zh]\npart_numbers = [1]", "2: zh.part_numbers: found [1]"),
        ("page", '[en]\npart = "{n}"', "2: en.part: found '{n}'; allowed placeholders: {number}"),
        ("mine", '# Mine\ntitle = "A"', "2: title is not under [zh] or [en]"),
        ("mine", '[EN]\ntitle = "A"', "1: EN is not under [zh] or [en]"),
    ],
)
def test_invalid_label_reports_its_line(project, topic, text, expected_prefix):
    with pytest.raises(InputError) as raised:
        load_topic(project, topic, text)
    assert str(raised.value).startswith(f"report/labels/{topic}.toml:{expected_prefix}")
