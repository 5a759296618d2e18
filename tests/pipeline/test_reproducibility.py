"""Test that the output depends on neither the environment nor the calling process."""

import decimal
from concurrent.futures import ThreadPoolExecutor

from support import get_differing_files, read_directory, run_python

# Runs as sitecustomize, before vcreport, and simulates a missing system library.
HIDE_LIBRARY_SCRIPT = """
import cffi
dlopen = cffi.FFI.dlopen
def open_unless_hidden(self, name, *flags):
    if {library!r} in name:
        raise OSError("cannot load " + name)
    return dlopen(self, name, *flags)
cffi.FFI.dlopen = open_unless_hidden
"""


def create_site_without_library(library, directory):
    """Return a directory for PYTHONPATH that makes loading `library` fail."""
    directory.mkdir()
    (directory / "sitecustomize.py").write_text(HIDE_LIBRARY_SCRIPT.format(library=library))
    return directory


def test_handout_is_identical_in_different_environments(tmp_path):
    first_directory, second_directory = tmp_path / "here", tmp_path / "别处 there"
    first_directory.mkdir()
    second_directory.mkdir()
    (second_directory / "matplotlibrc").write_text(
        "lines.linewidth: 9\nfont.size: 20\nsvg.hashsalt: x\n"
    )
    (tmp_path / "no-fonts.conf").write_text("<fontconfig></fontconfig>")
    args = ("-m", "vcreport", "--no-cache", "--figures", "png,pdf", "--jobs")

    first_process = run_python(
        *args, 2, cwd=first_directory, TZ="UTC", LC_ALL="C.UTF-8", PYTHONHASHSEED=1
    )
    second_process = run_python(
        *args,
        1,
        cwd=second_directory,
        TZ="Asia/Shanghai",
        LC_ALL="C",
        LANG="zh_CN.GBK",
        PYTHONHASHSEED=2,
        SOURCE_DATE_EPOCH=86400,
        FONTCONFIG_FILE=tmp_path / "no-fonts.conf",
        PYTHONPATH=create_site_without_library("harfbuzz-subset", tmp_path / "site"),
    )

    assert (first_process.returncode, first_process.stderr) == (0, "")
    assert second_process.returncode == 0, second_process.stderr
    files = read_directory(first_directory / "output")
    assert {"handout.zh-en.pdf", "figures/growth.zh.png", "figures/growth.zh.pdf"} <= set(files)
    assert get_differing_files(files, read_directory(second_directory / "output")) == []
    assert not any(str(tmp_path).encode() in content for content in files.values())


def test_missing_pango_builds_html_and_reports_install_hint(project, tmp_path):
    site_directory = create_site_without_library("pango", tmp_path / "site")
    args = ("-m", "vcreport", "--no-cache")

    pdf_process = run_python(*args, cwd=project.directory, PYTHONPATH=site_directory)
    assert (pdf_process.returncode, pdf_process.stdout) == (2, "")
    assert "Pango" in pdf_process.stderr and "--format html" in pdf_process.stderr
    assert len(pdf_process.stderr.splitlines()) == 1
    assert not project.output.exists()

    html_process = run_python(
        *args, "--format", "html", cwd=project.directory, PYTHONPATH=site_directory
    )
    assert html_process.returncode == 0
    assert "Some words." in project.read("handout.en.html")


def test_caller_threads_and_decimal_context_do_not_change_output(project, tmp_path):
    project.write_chapter("![Tails](figure:hoeffding)\n\n![Growth](figure:growth)")
    project.build()

    def build_files(name):
        with decimal.localcontext(prec=4, traps=[decimal.Inexact]):
            return read_directory(project.build(output=tmp_path / name, cache=False).folder)

    with ThreadPoolExecutor(2) as pool:
        first_files, second_files = pool.map(build_files, "ab")
    expected_files = read_directory(project.output)
    assert get_differing_files(first_files, expected_files) == []
    assert get_differing_files(second_files, expected_files) == []


def test_build_runs_in_daemon_worker_of_caller(project):
    script = (
        "import multiprocessing, vcreport\n"
        "options = {'formats': 'md', 'jobs': 2, 'cache': False}\n"
        "with multiprocessing.Pool(1) as pool: pool.apply(vcreport.build, (), options)"
    )
    assert run_python("-c", script, cwd=project.directory).stderr == ""
    assert "Some words." in project.read("handout.en.md")
