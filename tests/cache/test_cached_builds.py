"""Test that the cache changes only the duration of a build, never its output."""

import io
import random

import pytest
from PIL import Image
from support import ROOT, get_differing_files, read_directory

CHAPTER_TEMPLATE = """{word}, at $\\gamma = {{{{ config.hoeffding.gamma }}}}$.

$$\\frac{{{number}}}{{m}}$$

![Tails](figure:hoeffding)

![Mine](../mine.png)
"""


def create_png(gray_level):
    buffer = io.BytesIO()
    Image.new("L", (8, 8), gray_level).save(buffer, "png")
    return buffer.getvalue()


def test_cached_build_equals_uncached_build_after_random_edits(project, tmp_path):
    rng = random.Random(7)
    template = (ROOT / "templates/handout.html").read_text()
    fast_settings = "\n[uniform]\ntrials = 20"
    edits = [
        lambda n: project.write_chapter(CHAPTER_TEMPLATE.format(word=f"Word{n}", number=1)),
        lambda n: project.write_chapter(CHAPTER_TEMPLATE.format(word="Word", number=n)),
        lambda n: project.write_settings(f"[hoeffding]\ngamma = 0.{n}{fast_settings}"),
        lambda n: project.write_settings(f'author = "A{n}"{fast_settings}'),
        lambda n: project.write("report/mine.png", create_png(n)),
        lambda n: project.write("templates/custom.css", f"p {{ margin: {n}px }}"),
        lambda n: project.write(
            "templates/handout.html", template.replace("</main>", f"{n}</main>")
        ),
        lambda n: project.write("report/labels/page.toml", f'[en]\ncontents = "C{n}"'),
    ]
    project.write_settings(fast_settings)
    project.write_chapter(CHAPTER_TEMPLATE.format(word="Word", number=1))
    project.write("report/mine.png", create_png(0))
    project.build(formats="html,pdf")

    for apply_edit in rng.sample(edits, len(edits)):
        previous_files = read_directory(project.output)
        apply_edit(rng.randrange(11, 99))
        project.build(formats="html,pdf")
        project.build(formats="html,pdf", output=tmp_path / "uncached", cache=False)
        files = read_directory(project.output)
        changed_paths = set(get_differing_files(previous_files, files))
        assert changed_paths & {"handout.en.html", "handout.en.pdf"}
        assert get_differing_files(files, read_directory(tmp_path / "uncached")) == []


@pytest.mark.parametrize("corruption", ["truncated", "last_byte", "swapped", "empty", "sizes"])
def test_corrupt_entries_do_not_change_output(project, cache_directory, tmp_path, corruption):
    project.build()
    entries = read_directory(cache_directory)
    for name, content in entries.items():
        corrupt_contents = {
            "truncated": content[:-9],
            "last_byte": content[:-1] + bytes([content[-1] ^ 1]),
            "swapped": entries[min(entries.keys() - {name})],
            "empty": b"",
            # The line of blob sizes follows the 64 digits of the checksum.
            "sizes": content[:64] + b"99999999999999" + content[64:],
        }
        (cache_directory / name).write_bytes(corrupt_contents[corruption])
    project.build(output=tmp_path / "rebuilt")
    rebuilt_files = read_directory(tmp_path / "rebuilt")
    assert get_differing_files(read_directory(project.output), rebuilt_files) == []


def test_unwritable_cache_does_not_fail_build(project, cache_directory):
    cache_directory.write_text("a file instead of a directory")
    assert "handout.en.html" in project.build().written


def test_disabled_cache_creates_no_directory(project, cache_directory):
    project.build(cache=False)
    assert not cache_directory.exists()


def test_unchanged_build_runs_no_stage_and_restores_modified_output(project):
    project.build()
    expected_files = read_directory(project.output)
    (project.output / "results.json").unlink()
    (project.output / "handout.en.html").write_text("edited")
    stages = []
    assert project.build(progress=stages.append).written == ["handout.en.html", "results.json"]
    assert stages == []
    assert read_directory(project.output) == expected_files


def test_text_edit_runs_no_demo_and_draws_no_figure(project):
    project.write_chapter("![Tails](figure:hoeffding)")
    project.build()
    project.write_chapter("![Tails, in words that no other test uses](figure:hoeffding)")
    stages = []
    project.build(progress=stages.append)
    assert stages == ["Writing the chapters"]
