"""Test the function `vcreport.diff` and the `diff` and `check` commands."""

import subprocess
import sys

import vcreport


def test_diff_is_callable_from_top_level_package(course):
    assert not vcreport.diff(course.old_output, course.old_output).differs


def test_output_option_writes_report_and_prints_summary(course, command):
    report = course.directory / "changes.html"
    status, stdout, _ = command(
        "diff", course.old_output, course.old_output, "--format", "html", "-o", report
    )
    assert (status, stdout) == (0, f"wrote {report}: no difference\n")
    assert "No difference" in report.read_text(encoding="utf-8")


def test_diff_of_two_directories_imports_no_heavy_library(course):
    script = (
        "import sys; from vcreport.diff import diff; diff(*sys.argv[1:]).view();"
        "print([*{'numpy', 'jinja2', 'pydantic', 'matplotlib', 'subprocess'} & {*sys.modules}])"
    )
    command = [sys.executable, "-c", script, course.old_output, course.build_output("seed=7")]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"


def test_diff_and_check_commands_use_diff_exit_codes(course, command):
    new = course.build_output("seed=7")
    assert command("diff", course.old_output, new)[0] == 1
    assert command("diff", course.old_output, new, "--ignore-noise")[0] == 0
    assert command("check", course.directory, "--jobs", 1)[0] == 0
    (course.old_output / "handout.en.md").unlink()
    assert command("check", course.directory, "--jobs", 1)[0] == 1
    status, stdout, stderr = command("diff", course.old_output, course.directory)
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
