"""Render the page templates: an edition's web page, the fragments of its PDF, and the index."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from jinja2 import DictLoader
from markupsafe import Markup
from msgspec import Struct
from msgspec.json import encode

from vcreport.cache.fingerprints import compute_fingerprint
from vcreport.cache.store import Cache
from vcreport.errors import InputError
from vcreport.executor.task import DependencyKey, Traced, attach_dependencies
from vcreport.project.labels import LABELS_DIRECTORY, Labels
from vcreport.project.sources import SETTINGS_FILE, Sources, resolve_setting_path
from vcreport.results.model import Json
from vcreport.templating.sandbox import Sandbox, translate_template_errors
from vcreport.writers.comments import strip_html_comments
from vcreport.writers.fonts import FONTS_PLACEHOLDER
from vcreport.writers.images import ImageLoader, PreparedImage, to_data_url
from vcreport.writers.stylesheets import load_self_contained_css

T = TypeVar("T")
LANGUAGE_TAGS = {"zh": "zh-CN", "en": "en"}
_FRONT_MATTER_KEYS = ("title", "course", "author", "date", "header", "footer")


class TemplateRenderer(Struct, frozen=True, dict=True):
    """The templates of one document, and the variables that all of them can read."""

    sources: Sources
    config: Json
    demos: Json
    labels: dict[str, Labels]
    editions: tuple[str, ...]
    formats: tuple[str, ...]
    image_loader: ImageLoader
    # Collects the path of each source that a template requests.
    used_paths: set[str]
    # Replaces the handout's title, date and so on, for another document.
    front_matter_overrides: Json = {}

    @cached_property
    def fingerprint(self) -> str:
        """A fingerprint of everything that a template can read, except the files it requests."""
        data = encode([self.demos, self.labels])
        overrides = self.front_matter_overrides
        return compute_fingerprint(self.config, data, self.editions, self.formats, overrides)

    @cached_property
    def logo(self) -> PreparedImage | None:
        name = self.config["handout"]["logo"]
        try:
            return (
                self._load_image(resolve_setting_path(name), SETTINGS_FILE, None) if name else None
            )
        except InputError as error:
            raise InputError(f"handout.logo: {error.message}", error.file) from None

    def get_front_matter(self, language: str) -> dict[str, str]:
        """Return the title, author and so on in `language`."""
        texts = {key: self.config["handout"][key] for key in _FRONT_MATTER_KEYS}
        texts |= self.front_matter_overrides
        return {key: get_localized_text(text, language) for key, text in texts.items()}

    def load_stylesheet(self, name: str) -> Markup:
        path = f"templates/{name}"
        self.used_paths.add(path)
        if path not in self.sources:
            return Markup()
        return Markup(load_self_contained_css(path, self.sources, self._load_image))

    def render_template(self, template: str, languages: Sequence[str], /, **variables: Any) -> str:
        files = [file for file in self.sources.list_files("templates") if file.endswith(".html")]
        environment = _create_environment(
            tuple((file, self.sources.read_text(file)) for file in files)
        )
        environment.used_paths = self.used_paths
        labels = {
            language: _TrackedLabels(topics, self.used_paths)
            for language, topics in self.labels.items()
        }
        language_variables = [
            {"code": language, "tag": LANGUAGE_TAGS[language], "labels": labels[language]}
            | self.get_front_matter(language)
            for language in languages
        ]
        # Users copy templates, so these names are public.
        global_variables = {
            "languages": language_variables,
            "all_labels": labels,
            "logo": to_data_url(self.logo.for_screen) if self.logo else "",
            "tags": LANGUAGE_TAGS,
            "config": self.config,
            "demos": self.demos,
            "editions": self.editions,
            "formats": self.formats,
            "fonts": Markup(FONTS_PLACEHOLDER),
            "stylesheet": self.load_stylesheet,
            "script": self._load_script,
        }
        with translate_template_errors(files):
            compiled = environment.get_template(f"templates/{template}")
            page = compiled.render(global_variables | variables)
        has_user_markup = any(
            path.startswith("templates/") and not path.endswith(".css")
            for path in self.used_paths | {f"templates/{template}"}
            if path in self.sources.user_files
        )
        return strip_html_comments(page) if has_user_markup else page

    def get_source_state(self, cache: Cache, key: DependencyKey) -> str:
        (path,) = key
        return self.sources.get_file(path).get_checksum(cache) if path in self.sources else ""

    def attach_used_sources(self, value: T, template: str, cache: Cache) -> Traced[T]:
        """Make `value` depend on `template`, and on the sources that it has requested."""
        keys = [(path,) for path in sorted({*self.used_paths, f"templates/{template}"})]
        return attach_dependencies(
            value, [(key, self.get_source_state(cache, key)) for key in keys]
        )

    def _load_image(self, path: str, file: str, line: int | None) -> PreparedImage:
        self.used_paths.add(path)
        return self.image_loader(path, file, line)

    def _load_script(self, name: str) -> Markup:
        path = f"templates/{name}"
        self.used_paths.add(path)
        return Markup(self.sources.read_text(path).replace("</script", "<\\/script"))


def get_localized_text(text: Json, language: str) -> str:
    """Return a setting that is one text or one per language. Any language serves as fallback."""
    if isinstance(text, str):
        return text
    return str(text.get(language, next(iter(text.values()), "")))


class _TrackedLabels(dict[str, Json]):
    """One language's labels. Reading a topic adds its file to `used_paths`."""

    def __init__(self, topics: Labels, used_paths: set[str]) -> None:
        super().__init__(topics)
        self._used_paths = used_paths

    def __getitem__(self, topic: str) -> Json:
        self._used_paths.add(f"{LABELS_DIRECTORY}/{topic}.toml")
        return super().__getitem__(topic)


class _TrackingEnvironment(Sandbox):
    """Adds to `used_paths` each template that another one includes, imports or extends."""

    used_paths: set[str]

    def join_path(self, template: str, parent: str) -> str:
        self.used_paths.add(template)
        return template


class _NamingLoader(DictLoader):
    """Gives each template its path as file name, so that errors can name it."""

    def get_source(self, environment: Any, template: str) -> Any:
        source, _, is_current = super().get_source(environment, template)
        return source, template, is_current


@lru_cache(maxsize=2)
def _create_environment(templates: tuple[tuple[str, str], ...]) -> _TrackingEnvironment:
    loader = _NamingLoader(dict(templates))
    environment = _TrackingEnvironment(loader=loader, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment
