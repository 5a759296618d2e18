"""List the variants of a sheet from a list of names, a count, or a roster."""

import re
from collections import Counter
from collections.abc import Iterable
from unicodedata import normalize

from msgspec import Struct

from vcreport.cache.fingerprints import compute_checksum
from vcreport.diagnostics import DiagnosticCollector
from vcreport.errors import InputError
from vcreport.project.documents import DocumentSpec
from vcreport.project.rosters import read_students
from vcreport.project.secret import derive_seed, derive_token
from vcreport.project.sources import SETTINGS_FILE, Sources, resolve_setting_path
from vcreport.project.toml_files import suggest_name

MAX_VARIANTS = 2000
WINDOWS_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_MAX_STEM_LENGTH = 50


class Variant(Struct, frozen=True):
    """One variant of a sheet. A sheet without variants has one, with its name and no `stem`."""

    sheet_name: str
    name: str
    # Its random values follow this. It is the name, unless a roster has IDs.
    id: str
    seed: int
    # Names its files. For a student, it names only those of the key.
    stem: str = ""
    # For a student: the unguessable name of the published files.
    token: str = ""

    @property
    def is_private(self) -> bool:
        return bool(self.token)


def list_variants(
    sheet: DocumentSpec, sources: Sources, secret: str, diagnostics: DiagnosticCollector
) -> list[Variant]:
    """Return the variants that `sheet` defines, reading its roster if it has one."""
    if not sheet.variants:
        return [create_default_variant(sheet, secret)]
    if isinstance(sheet.variants, str):
        roster = _require_roster(sheet, sheet.variants, sources)
        students = read_students(roster, sheet, sources, diagnostics)
        return _create_variants(students, sheet, secret, roster)
    names = sheet.variants
    if isinstance(names, int):
        names = [str(number) for number in range(1, names + 1)]
    return _create_variants([(name, name) for name in names], sheet, secret, SETTINGS_FILE)


def create_default_variant(sheet: DocumentSpec, secret: str) -> Variant:
    return Variant(sheet.name, sheet.name, sheet.name, derive_seed(secret, sheet, sheet.name))


def get_roster_path(sheet: DocumentSpec, sources: Sources) -> str:
    """Return the project path of the roster of `sheet`, or "" if it has none."""
    if not sheet.variants or not isinstance(sheet.variants, str):
        return ""
    literal_path = normalize("NFC", resolve_setting_path(sheet.variants))
    data_path = normalize("NFC", resolve_setting_path(f"data/{sheet.variants}"))
    is_literal_plausible = literal_path in sources or literal_path.startswith("report/data/")
    return literal_path if is_literal_plausible and data_path not in sources else data_path


def make_file_stem(name: str) -> str:
    """Convert `name` to a portable file stem.

    Letters and digits of any script remain, and other characters become hyphens. A stem that is
    empty, too long or a Windows device name gets a checksum.
    """
    stem = re.sub(r"\W+", "-", name).strip("-")
    if not stem or len(stem) > _MAX_STEM_LENGTH or WINDOWS_DEVICE_NAME.match(stem):
        return f"{stem[: _MAX_STEM_LENGTH - 9]}-{compute_checksum(name.encode())[:8]}".lstrip("-")
    return stem


def _require_roster(sheet: DocumentSpec, configured_name: str, sources: Sources) -> str:
    roster = get_roster_path(sheet, sources)
    if roster not in sources:
        names = [name.removeprefix("report/data/") for name in sources.list_files("report/data")]
        message = f"documents.{sheet.name}.variants: there is no roster {roster}"
        raise InputError(f"{message}; {suggest_name(configured_name, names)}", SETTINGS_FILE)
    return roster


def _create_variants(
    names_and_ids: Iterable[tuple[str, str]], sheet: DocumentSpec, secret: str, file: str
) -> list[Variant]:
    """Create the variants that `file` lists. Reject two with the same ID or the same files."""
    is_roster = file != SETTINGS_FILE
    pairs = [(_normalize_text(name), _normalize_text(id)) for name, id in names_and_ids]
    stem_counts = Counter(_fold_stem(make_file_stem(name)) for name, _ in pairs)
    variants_by_stem: dict[str, Variant] = {}
    variants_by_id: dict[str, Variant] = {}
    for name, variant_id in pairs:
        stem = make_file_stem(name)
        if stem_counts[_fold_stem(stem)] > 1 and variant_id != name:
            stem = make_file_stem(f"{name} {variant_id}")
        token = derive_token(secret, sheet.name, variant_id) if is_roster else ""
        variant = Variant(
            sheet.name, name, variant_id, derive_seed(secret, sheet, variant_id), stem, token
        )
        first = variants_by_stem.setdefault(_fold_stem(stem), variant)
        cause = f"the same file {sheet.name}/{first.stem}"
        if first is variant:
            first, cause = (
                variants_by_id.setdefault(variant_id, variant),
                f"the same ID {variant_id!r}",
            )
        if first is not variant:
            hint = (
                "set id_column to a column that distinguishes them" if is_roster else "rename one"
            )
            raise InputError(
                f"documents.{sheet.name}.variants: {first.name!r} and {name!r} would collide, "
                f"as {cause}; {hint}",
                file,
            )
    return list(variants_by_stem.values())


def _normalize_text(text: str) -> str:
    return normalize("NFC", " ".join(text.split()))


def _fold_stem(stem: str) -> str:
    """Return `stem` as Windows and macOS compare it."""
    return normalize("NFKC", stem).casefold()
