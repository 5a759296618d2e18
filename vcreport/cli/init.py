"""Implement `vcreport init`, which creates a project or adds to one, and overwrites no file."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from vcreport.cache.code_version import PACKAGE_DIRECTORY
from vcreport.cli.migration import create_secret_lines, get_line_end, list_sheets, migrate_settings
from vcreport.errors import InputError
from vcreport.project.model import (
    BUILTIN_DEMOS_DIRECTORY,
    DEMOS_DIRECTORY,
    find_project,
    validate_demo_name,
)
from vcreport.project.options import LANGUAGES
from vcreport.project.sources import (
    SETTINGS_FILE,
    TRANSLATIONS_FILE,
    Sources,
    get_defaults_directory,
    read_sources,
)
from vcreport.project.toml_files import suggest_name
from vcreport.project.variants import get_roster_path

# A negated pattern applies only after the pattern that it negates, so these are added together.
_OUTPUT_RULES = ("output/**/*.html", "output/**/*.pdf", "!output/figures/*", "!output/files/*")
# The names that lecturers, registrars, Canvas, Moodle and Blackboard give to a list of students.
_ROSTER_NAMES = (
    "*[Rr]oster*",
    "*ROSTER*",
    "*[Cc]lass[Ll]ist*",
    "*[Cc]lass[-_ ][Ll]ist*",
    "*[Ss]tudent*[Ll]ist*",
    "[Ss]tudents.*",
    "*[Gg]radebook*",
    "*[-_ ]Grades*",
    "courseid_*_participants*",
    "gc_*_fullgc_*",
    "*名单*",
    "*名册*",
    "*成绩单*",
    "*成绩册*",
)
_GITATTRIBUTES_TEMPLATE = (
    b"# Builds are compared byte for byte, so git must not rewrite line ends.\n%s -text\n"
)
_STARTER_DIRECTORY = PACKAGE_DIRECTORY / "cli" / "starter"
_COURSE_FILES = ("zh/homework-1.md", "en/homework-1.md", "demos/homework.py")


def init_project(
    directory: Path,
    chapters: Sequence[str],
    templates: Sequence[str],
    labels: Sequence[str],
    demos: Sequence[str] = (),
    include_course: bool = False,
) -> list[str]:
    """Create a project in `directory`, with copies of the selected built-in files.

    Return the lines to print: one for each file that was written or kept, then any hints.
    """
    builtin_sources = read_sources(get_defaults_directory())

    source_paths = [
        SETTINGS_FILE,
        *_select_files("--chapter", chapters, builtin_sources.list_chapter_files(), _get_stem),
        *_select_files(
            "--template", templates, builtin_sources.list_files("templates"), _get_template_name
        ),
        *_select_files("--labels", labels, builtin_sources.list_files("report/labels"), _get_stem),
    ]
    files = {path: builtin_sources.read_bytes(path) for path in source_paths}
    new_chapters = []
    for demo in _split_names(demos):
        files |= _get_demo_files(demo, builtin_sources)
        if f"report/en/{demo}.md" in files and f"report/en/{demo}.md" not in builtin_sources:
            new_chapters.append(demo)
    course_settings = b""
    if include_course:
        for path in _COURSE_FILES:
            files[f"report/{path}"] = (_STARTER_DIRECTORY / "course" / path).read_bytes()
        course_settings = (_STARTER_DIRECTORY / "course" / "documents.toml").read_bytes()
    settings_path = directory / SETTINGS_FILE
    rosters: list[str] = []
    if os.path.lexists(settings_path):
        messages, rosters = _update_settings(directory, course_settings)
        messages += [
            f'To show the chapter, add "{name}" to chapters under [handout] in {SETTINGS_FILE}.'
            for name in new_chapters
        ]
    else:
        messages = []
        settings = _add_chapters(builtin_sources.read_text(SETTINGS_FILE), new_chapters)
        files[SETTINGS_FILE] = create_secret_lines().encode() + settings + course_settings
    gitignore_path = directory / ".gitignore"
    if gitignore_path.is_file():
        rules = _format_ignore_rules(rosters, gitignore_path.read_bytes())
        messages += _append_lines(gitignore_path, rules, "ignore rules")
    files[".gitignore"] = _format_ignore_rules(rosters, b"")
    files |= _get_attributes_files(directory)
    file_messages = [
        _write_if_missing(directory / path, content) for path, content in files.items()
    ]
    return file_messages + messages


def _get_stem(path: str) -> str:
    return PurePosixPath(path).stem


def _get_template_name(path: str) -> str:
    return path.removeprefix("templates/")


def _update_settings(directory: Path, course_settings: bytes) -> tuple[list[str], list[str]]:
    """Add a secret and any course to an existing report.toml. Return messages and its rosters."""
    path = directory / SETTINGS_FILE
    try:
        sources = read_sources(directory)
        project = find_project(sources)
    except InputError as error:
        return [f"{path} was not updated. Run this again after you correct: {error}"], []
    # This comes first, since the course's sheet is new and must not be pinned.
    messages = migrate_settings(path, project, sources) if sources.directory else []
    if "documents" not in project.user_tables:
        messages += _append_lines(path, course_settings, "the course's lines")
    rosters = {get_roster_path(sheet, sources) for sheet in list_sheets(project)}
    return messages, sorted(filter(None, rosters))


def _get_attributes_files(directory: Path) -> dict[str, bytes]:
    """Return the contents of the .gitattributes files, by path.

    If the user's .gitattributes lacks the rule for output/, that directory gets a separate one.
    """
    attributes = (
        _GITATTRIBUTES_TEMPLATE % b"output/**" + f"{TRANSLATIONS_FILE} merge=union\n".encode()
    )
    files = {".gitattributes": attributes}
    attributes_path = directory / ".gitattributes"
    if attributes_path.is_file() and b"output/** -text" not in attributes_path.read_bytes():
        files["output/.gitattributes"] = _GITATTRIBUTES_TEMPLATE % b"*"
    return files


def _write_if_missing(path: Path, content: bytes) -> str:
    """Create `path` unless it exists, and return a message that says which happened."""
    if os.path.lexists(path):
        return f"kept {path}"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(content)
    return f"wrote {path}"


def _format_ignore_rules(rosters: Sequence[str], gitignore: bytes) -> bytes:
    """Return the rules that the content `gitignore` lacks, each group under its comment."""
    existing_rules = set(map(str.strip, gitignore.decode("utf-8-sig", "replace").splitlines()))
    roster_rules = [f"report/data/**/{name}" for name in _ROSTER_NAMES]
    roster_rules += [re.sub(r"[][*?\\]", r"\\\g<0>", roster) for roster in rosters]
    rules_by_comment: dict[str, Sequence[str]] = {
        "Commit the rest of output/: `vcreport diff` and `vcreport check` read it.": _OUTPUT_RULES,
        "Where `--keys keys` writes the answers to the sheets.": ["keys/"],
        "The HTML view of `vcreport diff`, which shows solutions.": ["changes.html"],
        "Rosters, which contain students' names.": roster_rules,
    }
    lines = []
    for comment, rules in rules_by_comment.items():
        if missing_rules := [rule for rule in rules if rule not in existing_rules]:
            lines += [f"# {comment}", *(rules if rules is _OUTPUT_RULES else missing_rules)]
    return "".join(f"{line}\n" for line in lines).encode()


def _append_lines(path: Path, lines: bytes, description: str) -> list[str]:
    """Append `lines` to `path` with the file's own line ends, and return the messages to print."""
    if not lines:
        return []
    line_end = get_line_end(path.read_bytes().decode(errors="replace"))
    with path.open("ab") as file:
        file.write((b"\n" + lines).replace(b"\n", line_end.encode()))
    return [f"added {description} to {path}"]


def _get_demo_files(name: str, builtin_sources: Sources) -> dict[str, bytes]:
    """Return the contents of the files for the demo `name`, by path.

    They are a copy of the built-in demo of that name, or else a starter demo, labels and chapter.
    """
    validate_demo_name(name, "--demo")
    if name.startswith("_"):
        raise InputError(
            f"a file named {name}.py would be a helper; remove the leading _", "--demo"
        )
    module_path = f"{DEMOS_DIRECTORY}/{name}.py"
    if name in find_project(builtin_sources).builtin_demos:
        return {module_path: (BUILTIN_DEMOS_DIRECTORY / f"{name}.py").read_bytes()}
    starter_names = {
        module_path: "demo.py",
        f"report/labels/{name}.toml": "labels.toml",
        **{f"report/{language}/{name}.md": f"{language}.md" for language in LANGUAGES},
    }
    for path in starter_names:
        if path in builtin_sources:
            raise InputError(
                f"this would replace the built-in {path}; choose another name", "--demo"
            )
    return {
        path: (_STARTER_DIRECTORY / starter_name).read_bytes().replace(b"NAME", name.encode())
        for path, starter_name in starter_names.items()
    }


def _add_chapters(settings: str, names: list[str]) -> bytes:
    """Append `names` to the chapter list in `settings`, which has one chapter per line."""
    list_end = settings.index("\n]", settings.index("\nchapters = ["))
    lines = "".join(f'\n    "{name}",' for name in names)
    return (settings[:list_end] + lines + settings[list_end:]).encode()


def _split_names(option_values: Sequence[str]) -> list[str]:
    """Return the unique names in the values of a repeatable, comma-separated option."""
    return list(dict.fromkeys(name.strip() for value in option_values for name in value.split(",")))


def _select_files(
    flag: str, option_values: Sequence[str], paths: list[str], get_short_name: Callable[[str], str]
) -> list[str]:
    """Return the `paths` whose short names are in `option_values`, or every path for "all"."""
    requested_names = _split_names(option_values)
    known_names = sorted(set(map(get_short_name, paths)))
    for name in requested_names:
        if name not in (*known_names, "all"):
            raise InputError(f"{flag}: unknown name {name!r}; {suggest_name(name, known_names)}")
    return [
        path
        for path in paths
        if "all" in requested_names or get_short_name(path) in requested_names
    ]
