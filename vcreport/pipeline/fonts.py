"""Prepare the font files that handout.fonts lists, for all writers."""

import atexit
import shutil
import tempfile
from functools import cache, partial
from pathlib import Path

from vcreport.errors import InputError
from vcreport.executor.executor import Executor
from vcreport.executor.task import Stage, Task
from vcreport.fonts import ProjectFonts
from vcreport.project.model import Project
from vcreport.project.source_file import SourceFile
from vcreport.project.sources import MAX_FILE_BYTES, SETTINGS_FILE, Sources, resolve_setting_path
from vcreport.project.toml_files import suggest_name

_READ_FONTS = Stage("Reading the fonts")


def load_project_fonts(sources: Sources, project: Project, executor: Executor) -> ProjectFonts:
    """Write one static face of each font to a file: Pango and matplotlib need paths."""
    fonts = {}
    for name in _list_font_names(project):
        font_file = _find_font_file(name, sources)
        font_checksum = font_file.get_checksum(executor.cache)
        family = f"vc-own-{font_checksum[:12]}"
        path = fonts[family] = _get_temporary_directory() / family
        if not path.exists():
            task = Task(partial(_extract_static_face, font_file), bytes, key=[font_checksum])
            path.write_bytes(executor.run_task(_READ_FONTS, task))
    return fonts


def _list_font_names(project: Project) -> list[str]:
    """Read handout.fonts before validation. A value of the wrong type is rejected later."""
    handout = project.tables["handout"]
    names = handout.get("fonts") if isinstance(handout, dict) else None
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


def _find_font_file(name: str, sources: Sources) -> SourceFile:
    path = resolve_setting_path(name)
    if path not in sources:
        known = [
            file for file in sources.user_files if file.lower().endswith((".ttf", ".otf", ".ttc"))
        ]
        hint = suggest_name(path, known) if known else "copy the font file into report/"
        raise InputError(f"handout.fonts: there is no {path}; {hint}", SETTINGS_FILE)
    return sources.get_file(path)


@cache
def _get_temporary_directory() -> Path:
    """Return one directory for the whole process, since the libraries remember a font's path."""
    directory = tempfile.mkdtemp(prefix="vcreport-fonts-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)


def _extract_static_face(font_file: SourceFile) -> bytes:
    """Return the first face of a collection, at the regular weight if it is a variable font."""
    import uharfbuzz as hb

    face = hb.Face(font_file.read_bytes(MAX_FILE_BYTES))
    if not (face.unicodes and {"glyf", "CFF ", "CFF2"} & set(face.table_tags)):
        message = "this is not an outline font; use a .ttf or .otf, not WOFF or colour emoji"
        raise InputError(message, font_file.name)
    plan = hb.SubsetInput()
    plan.keep_everything()
    plan.flags |= hb.SubsetFlags.DOWNGRADE_CFF2
    if face.has_var_data:
        plan.pin_all_axes_to_default(face)
        plan.pin_axis_location(face, "wght", 400)
    try:
        return bytes(hb.subset(face, plan).blob.data)
    except RuntimeError:
        raise InputError("this font is damaged; download it again", font_file.name) from None
