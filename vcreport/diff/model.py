"""Define the changes between two builds as plain data.

The field names are the keys of the JSON view, and so are public, except those with `repr=False`.
"""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

from vcreport.diff.tree import ORIGIN_OTHER_CHANGES, MergedItem
from vcreport.project.documents import HANDOUT_NAME
from vcreport.results.model import Json
from vcreport.translations.edits import OutdatedBlock

SEED_KEY = "seed"
# Placeholder chapter names for changes that belong to no single chapter.
CHAPTER_ORDER, WHOLE_DOCUMENT = "(order)", "(document)"
KEYS_NOT_COMPARED = (
    "the keys of the sheets; pass two keys directories, or only an output directory that was "
    "built with --keys"
)

Verdict = Literal["holds", "does not hold", "undecided"]
# The name and content of an image file.
ImageFile = tuple[str, bytes]
# The source name that a chapter uses, and the language of a figure ("" for an image).
PictureKey = tuple[str, str]
ChangeType = Literal["changed", "added", "removed"]


@dataclass(frozen=True, order=True)
class ChangedInput:
    """A cause. `name` is a setting's key, a file's path, or a description of an unknown cause."""

    kind: Literal["setting", "code", "data", "seed", "labels", "edit", "unknown"]
    name: str
    # For code: a function, method, class or variable, or "<module>" for other statements.
    function: str = ""

    @property
    def location(self) -> str:
        return f"{self.name}:{self.function}" if self.function else self.name


Causes = tuple[ChangedInput, ...]
SEED_CAUSE = ChangedInput("seed", SEED_KEY)


@dataclass(frozen=True)
class SourceLine:
    """A line of code without its comment. A removed line has its old `number`."""

    change: Literal["unchanged", "removed", "added"]
    number: int
    text: str


@dataclass(frozen=True)
class CodeChange:
    """A changed definition. It has `lines` if it has an effect and both sources are at hand."""

    file: str
    function: str
    change: ChangeType
    has_effect: bool
    lines: list[SourceLine]

    @property
    def cause(self) -> ChangedInput:
        return ChangedInput("code", self.file, self.function)


@dataclass(frozen=True)
class DataChange:
    """A changed file that a demo read."""

    file: str
    change: ChangeType
    has_effect: bool

    @property
    def cause(self) -> ChangedInput:
        return ChangedInput("data", self.file)


@dataclass(frozen=True)
class AnswerChange:
    """A change in a sheet's key. `field` is a value's name or describes a solution's text.

    `variants` is empty if all variants share the change.
    """

    sheet: str
    exercise: str
    field: str
    before: str
    removed: str
    added: str
    after: str
    is_edit: bool
    variants: str = ""
    causes: Causes = ()


@dataclass(frozen=True)
class FlippedConclusion:
    """A claim whose verdict changed. `sentences` maps a language to its old and new sentence."""

    id: str
    old: Verdict
    new: Verdict
    sentences: dict[str, tuple[str, str]]
    noise: bool
    causes: Causes = ()


@dataclass(frozen=True)
class SettingChange:
    """A changed setting. `old` or `new` is None if that build does not have `key`."""

    key: str
    old: Json
    new: Json


@dataclass(frozen=True)
class ValueChange:
    """A changed cell, or a whole row if `column` is empty. Outside a table, `row` is empty.

    `noise` is None for an exact value. For a simulated value, it is True if the seed is the only
    cause and the two estimates are `consistent`, which means that they pass the statistical test.
    """

    demo: str
    table: str
    row: str
    column: str
    change: ChangeType
    old: Json
    new: Json
    noise: bool | None = None
    consistent: bool | None = None
    causes: Causes = ()


@dataclass(frozen=True)
class Passage:
    """Replaced text, with context `before` and `after` it. `place` names the enclosing box."""

    before: str
    removed: str
    added: str
    after: str
    place: str = ""


@dataclass(frozen=True)
class ProseChange:
    """The edits of one chapter. `remark` describes a change that no passage can show."""

    chapter: str
    title: str
    language: str
    passages: list[Passage]
    remark: str = ""
    document: str = HANDOUT_NAME


@dataclass(frozen=True)
class DerivedChanges:
    """The `count` changes in one chapter that are only consequences of the origin `follows`.

    `passages` contains the wording that changed because the new values selected another branch.
    """

    chapter: str
    language: str
    count: int
    follows: str
    noise: bool = False
    passages: list[Passage] = field(default_factory=list)
    document: str = HANDOUT_NAME
    causes: Causes = ()


@dataclass(frozen=True)
class FileChange:
    """A changed file. If `follows` names an origin, the file is not a difference by itself.

    `by_library` is True if another library version wrote different bytes for the same content.
    """

    name: str
    reason: str
    follows: str = ""
    noise: bool = False
    by_library: bool = False
    causes: Causes = ()


@dataclass(frozen=True)
class PictureVersions:
    """Both versions of a figure or an image. `change` is None if the picture is unchanged."""

    old: ImageFile | None
    new: ImageFile | None
    change: FileChange | None


@dataclass(frozen=True)
class MergedDocument:
    """Both versions of a document in one language, merged. `box_labels` is keyed by box kind."""

    name: str
    language: str
    box_labels: dict[str, str]
    chapters: list[MergedItem]

    @property
    def base_name(self) -> str:
        """The name without the "/VARIANT" suffix of a sheet."""
        return self.name.partition("/")[0]


@dataclass(frozen=True)
class Changes:
    """All changes between the builds named `old` and `new`.

    The fields with `repr=False` serve the rendering of the views, and are not in the JSON view.
    """

    old: str
    new: str
    faults: list[str] = field(default_factory=list)
    conclusions: list[FlippedConclusion] = field(default_factory=list)
    settings: list[SettingChange] = field(default_factory=list)
    code: list[CodeChange] = field(default_factory=list)
    data: list[DataChange] = field(default_factory=list)
    values: list[ValueChange] = field(default_factory=list)
    simulated: list[ValueChange] = field(default_factory=list)
    simulated_compared: int = 0
    prose: list[ProseChange] = field(default_factory=list)
    translations: list[OutdatedBlock] = field(default_factory=list)
    answers: list[AnswerChange] = field(default_factory=list)
    folded: list[DerivedChanges] = field(default_factory=list)
    figures: list[FileChange] = field(default_factory=list)
    templates: list[FileChange] = field(default_factory=list)
    files: list[FileChange] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_compared_keys: bool = field(default=False, repr=False)
    merged_documents: list[MergedDocument] = field(default_factory=list, repr=False)
    pictures: dict[PictureKey, PictureVersions] = field(default_factory=dict, repr=False)
    includes_noise: bool = field(default=True, repr=False)

    @property
    def differs(self) -> bool:
        """Whether the builds differ. Files that only follow another change do not count."""
        files = [file for file in (*self.figures, *self.templates, *self.files) if not file.follows]
        results = self.conclusions or self.settings or self.values or self.simulated
        return bool(self.faults or results or self.prose or self.answers or self.folded or files)

    def list_cause_groups(self) -> list[Causes]:
        """Return each distinct set of causes that an effect has. The seed alone comes last."""
        effects = (self.conclusions, self.values, self.simulated, self.figures, self.answers)
        groups = {
            effect.causes for group in (*effects, self.folded, self.files) for effect in group
        }
        return sorted(groups - {()}, key=lambda causes: (causes == (SEED_CAUSE,), causes))

    def exclude_noise(self) -> Self:
        """Return a copy without the seed, changes within Monte Carlo noise, and their effects."""
        derived_changes = [derived for derived in self.folded if not derived.noise]
        filtered = replace(
            self,
            conclusions=[conclusion for conclusion in self.conclusions if not conclusion.noise],
            settings=[setting for setting in self.settings if setting.key != SEED_KEY],
            simulated=[value for value in self.simulated if not value.noise],
            folded=[
                derived for derived in derived_changes if derived.follows != ORIGIN_OTHER_CHANGES
            ],
            figures=[file for file in self.figures if not file.noise],
            files=[file for file in self.files if not file.noise],
            includes_noise=False,
        )
        ignored = []
        if len(filtered.settings) < len(self.settings):
            ignored.append("the seed")
        if value_count := len(self.simulated) - len(filtered.simulated):
            ignored.append(f"simulated values within noise ({value_count})")
        if conclusion_count := len(self.conclusions) - len(filtered.conclusions):
            ignored.append(f"conclusions that noise flipped ({conclusion_count})")
        if not ignored:
            return self
        notes = [*self.notes, f"Ignored, with all that follows: {', '.join(ignored)}."]
        if filtered.differs:
            return replace(filtered, folded=derived_changes, notes=notes)
        return replace(filtered, figures=[], files=[], notes=notes)
