"""Parse the command line and run the selected command.

This uses argparse because a heavier import would dominate the time of a build with no changes.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from vcreport.build import build, publish
from vcreport.diff import diff
from vcreport.errors import VcreportError
from vcreport.executor.options import Progress, get_default_job_count
from vcreport.output.directory import BuildResult, reject_build_output_path
from vcreport.project.sources import reject_path_in_sources
from vcreport.version import __version__

_MAX_LISTED_FILES = 8


def run() -> NoReturn:
    """Run the `vcreport` console script and exit.

    The process is short-lived, so garbage collection is disabled to save time.
    """
    gc.disable()
    exit_status = main()
    gc.freeze()
    sys.exit(exit_status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments` (default: `sys.argv`) and return its exit status.

    The status is 0 for success or no difference, 1 for a difference, and 2 for an error.
    """
    argv = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser, commands = _create_parser()
    if not argv or (argv[0] not in commands and _is_build_argument(argv[0])):
        argv.insert(0, "build")
    args = parser.parse_args(argv)
    try:
        return int(args.handler(args))
    except VcreportError as error:
        for diagnostic in error.diagnostics:
            print(f"vcreport: {diagnostic}", file=sys.stderr)
    except OSError as error:
        print(f"vcreport: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("vcreport: interrupted", file=sys.stderr)
    except Exception:
        # An uncaught exception would exit with status 1, which means "a difference was found".
        sys.excepthook(*sys.exc_info())
    return 2


def _is_build_argument(argument: str) -> bool:
    """Return whether `argument` is an option or a project's path, and not a mistyped command."""
    if argument.startswith("-"):
        return argument not in ("-h", "--help", "--version")
    return Path(argument).name != argument or Path(argument).exists()


def _create_parser() -> tuple[argparse.ArgumentParser, Collection[str]]:
    """Return the parser, and the names of its commands."""
    parser = argparse.ArgumentParser(
        prog="vcreport",
        description="Build a Chinese and English handout on VC theory. "
        "The default command is build.",
    )
    parser.add_argument("--version", action="version", version=f"vcreport {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(
        name: str, handler: Callable[[argparse.Namespace], int], summary: str
    ) -> argparse.ArgumentParser:
        command = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(handler=handler)
        return command

    _add_build_arguments(add_command("build", _run_build, "Build the handout."))
    publish_summary = "Write the students' site: what is due, with no keys and no records."
    _add_publish_arguments(add_command("publish", _run_publish, publish_summary))
    _add_diff_arguments(add_command("diff", _run_diff, "Report what changed between two builds."))
    check_summary = "Check that the output is up to date and its certificates verify."
    _add_check_arguments(add_command("check", _run_check, check_summary))
    translations_summary = "List the blocks that were edited in one language only."
    _add_translations_arguments(
        add_command("translations", _run_translations, translations_summary)
    )
    _add_init_arguments(add_command("init", _run_init, "Create a project."))
    import_summary = "Convert LaTeX, Word or reStructuredText files to chapters."
    _add_import_arguments(add_command("import", _run_import, import_summary))
    serve_summary = "Preview in a browser, rebuilding on every save."
    _add_serve_arguments(add_command("serve", _run_serve, serve_summary))
    return parser, subparsers.choices


def _add_build_arguments(parser: argparse.ArgumentParser) -> None:
    _add_project_argument(parser)
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="the output directory (default: PROJECT/output)"
    )
    _add_content_arguments(parser)
    parser.add_argument(
        "--keys", metavar="DIR", help="write the sheets' worked keys to DIR, outside the output"
    )
    parser.add_argument(
        "--figures", metavar="png,pdf", help="also export each figure in these formats"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="overwrite foreign files, edited keys or a student directory",
    )
    parser.add_argument("--version", action="version", version=f"vcreport {__version__}")
    _add_execution_arguments(parser)


def _add_publish_arguments(parser: argparse.ArgumentParser) -> None:
    _add_project_argument(parser)
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="the site's directory")
    parser.add_argument(
        "--date", metavar="YYYY-MM-DD", help="publish as of this date (default: today)"
    )
    _add_edition_arguments(parser)
    parser.add_argument(
        "--force", action="store_true", help="overwrite foreign files or edited keys"
    )
    _add_execution_arguments(parser)


def _add_diff_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old",
        metavar="OLD",
        help="an output directory, a results.json, or a git REVISION[:DIRECTORY]",
    )
    parser.add_argument(
        "new", nargs="?", metavar="NEW", help="same forms as OLD (default: the project, recomputed)"
    )
    parser.add_argument("--format", choices=["text", "markdown", "html", "json"], default="text")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the report to FILE")
    parser.add_argument(
        "--ignore-noise",
        action="store_true",
        help="do not count the seed or Monte Carlo noise as a change",
    )
    parser.add_argument(
        "--all", action="store_true", help="list every changed value, with no limit"
    )
    _add_execution_arguments(parser)


def _add_check_arguments(parser: argparse.ArgumentParser) -> None:
    _add_project_argument(parser)
    parser.add_argument(
        "-o", "--output", metavar="DIR", help="the directory to check (default: PROJECT/output)"
    )
    _add_execution_arguments(parser)


def _add_translations_arguments(parser: argparse.ArgumentParser) -> None:
    _add_project_argument(parser)
    parser.add_argument(
        "--accept", action="store_true", help="record that both languages agree as they are now"
    )
    _add_execution_arguments(parser)


def _add_init_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR")
    for flag, metavar, help_text in (
        ("--chapter", "NAME", "copy a built-in chapter, or all"),
        ("--template", "FILE", "copy a built-in template, or all"),
        ("--labels", "TOPIC", "copy a built-in label file, or all"),
        ("--demo", "NAME", "create a demo, or copy a built-in one"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help_text)
    parser.add_argument(
        "--course", action="store_true", help="create three weeks of notes, slides and a sheet"
    )


def _add_import_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=".tex, .docx or .rst")
    parser.add_argument(
        "--project", type=Path, default=Path(), metavar="DIR", help="the project (default: .)"
    )
    parser.add_argument(
        "--lang", choices=["zh", "en"], default="en", help="the files' language (default: en)"
    )


def _add_serve_arguments(parser: argparse.ArgumentParser) -> None:
    _add_project_argument(parser)
    _add_content_arguments(parser)
    parser.add_argument(
        "--port", type=int, help="the port on 127.0.0.1 (default: 8000, or the next free port)"
    )
    _add_cache_argument(parser)


def _add_project_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "project",
        nargs="?",
        metavar="PROJECT",
        help="the directory that contains report/ (default: .)",
    )


def _add_edition_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lang", metavar="zh,en,zh-en", help="the editions (default: from the settings)"
    )
    parser.add_argument(
        "--format",
        metavar="html,pdf,md,ipynb",
        help="default: html,pdf; ipynb adds notebooks; Markdown is always written",
    )


def _add_content_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that select what is built."""
    _add_edition_arguments(parser)
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="override one setting"
    )
    parser.add_argument(
        "--no-solutions", action="store_true", help="omit solutions and their answers"
    )
    parser.add_argument(
        "--only", action="append", metavar="NAME,...", help="publish only these documents"
    )


def _add_execution_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that affect how the build runs, but not its output."""
    parser.add_argument(
        "--jobs",
        type=int,
        default=get_default_job_count(),
        metavar="N",
        help="the number of worker processes",
    )
    _add_cache_argument(parser)


def _add_cache_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")


def _get_content_options(args: argparse.Namespace) -> dict[str, Any]:
    return {
        "languages": args.lang,
        "formats": args.format,
        "overrides": args.set,
        "solutions": not args.no_solutions,
        "only": args.only and ",".join(args.only),
    }


def _get_execution_options(args: argparse.Namespace) -> dict[str, Any]:
    return {"jobs": args.jobs, "cache": not args.no_cache}


def _run_build(args: argparse.Namespace) -> int:
    with _show_progress() as progress:
        result = build(
            args.project,
            args.output,
            figures=args.figures,
            keys=args.keys,
            force=args.force,
            progress=progress,
            **_get_content_options(args),
            **_get_execution_options(args),
        )
    _print_build_result(result)
    return 0


def _run_publish(args: argparse.Namespace) -> int:
    with _show_progress() as progress:
        result = publish(
            args.project,
            args.output,
            date=args.date,
            languages=args.lang,
            formats=args.format,
            force=args.force,
            progress=progress,
            **_get_execution_options(args),
        )
    _print_build_result(result)
    return 0


def _print_build_result(result: BuildResult) -> None:
    for diagnostic in result.diagnostics:
        print(f"{diagnostic.severity.capitalize()}: {diagnostic}", file=sys.stderr)
    if result.removed:
        file_list = ", ".join(result.removed[:_MAX_LISTED_FILES])
        if len(result.removed) > _MAX_LISTED_FILES:
            file_list += f" and {len(result.removed) - _MAX_LISTED_FILES} more"
        print(f"Removed from an earlier build: {file_list}", file=sys.stderr)
    if result.written:
        summary = f"wrote {len(result.written)} of {len(result.files)} files"
    else:
        summary = "up to date"
    print(f"{result.folder / 'index.html'}: {summary}")
    if result.keys:
        print(f"{result.keys.folder}: the worked keys and answers.csv, not for students")


def _run_diff(args: argparse.Namespace) -> int:
    from vcreport.diff.report.summary import format_change_counts

    if args.output:
        reject_path_in_sources(Path(args.output), Path())
        reject_build_output_path(Path(args.output))
    result = diff(
        args.old, args.new, ignore_noise=args.ignore_noise, **_get_execution_options(args)
    )
    use_colour = not args.output and _is_colour_enabled()
    report = result.view(args.format, everything=args.all, colour=use_colour)
    if args.output:
        Path(args.output).write_bytes(report.encode())
        print(f"wrote {args.output}: {format_change_counts(result)}")
    else:
        sys.stdout.write(report)
    return int(result.differs)


def _run_check(args: argparse.Namespace) -> int:
    from vcreport.diff.check import check_output_directory

    result = check_output_directory(args.project, args.output, **_get_execution_options(args))
    sys.stdout.write(result.view(colour=_is_colour_enabled()))
    return int(result.differs)


def _is_colour_enabled() -> bool:
    return not os.environ.get("NO_COLOR") and (
        sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR"))
    )


def _run_translations(args: argparse.Namespace) -> int:
    from vcreport.cli.translations import report_translations

    return report_translations(args.project, accept=args.accept, **_get_execution_options(args))


def _run_init(args: argparse.Namespace) -> int:
    from vcreport.cli.init import init_project

    messages = init_project(
        Path(args.directory),
        chapters=args.chapter,
        templates=args.template,
        labels=args.labels,
        demos=args.demo,
        include_course=args.course,
    )
    print("\n".join(messages))
    return 0


def _run_import(args: argparse.Namespace) -> int:
    from vcreport.importer.project import import_files

    result = import_files(args.files, args.project, args.lang)
    for diagnostic in result.diagnostics:
        print(f"Warning: {diagnostic}", file=sys.stderr)
    print("\n".join(result.messages))
    return 0


def _run_serve(args: argparse.Namespace) -> int:
    from vcreport.cli.serve import serve_project

    gc.enable()
    serve_project(args.project, args.port, cache=not args.no_cache, **_get_content_options(args))
    return 0


@contextmanager
def _show_progress() -> Iterator[Progress | None]:
    """Yield a callback that shows the current step on one terminal line, which is cleared on exit.

    Yield None if stderr is not a terminal.
    """
    if not sys.stderr.isatty():
        yield None
        return

    def write_status_line(text: str) -> None:
        print(f"\r{text:<40}\r", end="", file=sys.stderr, flush=True)

    try:
        yield lambda step: write_status_line(f"{step}…")
    finally:
        write_status_line("")
