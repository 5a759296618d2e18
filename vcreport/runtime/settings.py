"""Load demo modules and their settings, and record each setting that a demo reads."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from pydantic import BaseModel

from vcreport.demos import get_general_settings_model
from vcreport.errors import InputError
from vcreport.project.config import validate_demo_settings, validate_general_settings
from vcreport.project.fields import Settings
from vcreport.project.toml_files import suggest_name
from vcreport.runtime.dependencies import RAW_TABLE, SETTING, DependencyRecorder

BUILTIN_PACKAGE = "vcreport.demos"


class DemoLoader:
    """Loads modules from `package`, and validates their settings, on behalf of one `demo`."""

    def __init__(
        self, demo: str, recorder: DependencyRecorder, package: str = BUILTIN_PACKAGE
    ) -> None:
        self.demo = demo
        self.recorder = recorder
        self.project = recorder.project
        self._package = package
        self._settings: dict[str, BaseModel] = {}

    def load_module(self, demo: str | None = None) -> ModuleType:
        return import_module(f"{self._package}.{demo or self.demo}")

    def load_settings(self, demo: str | None = None) -> BaseModel:
        demo = demo or self.demo
        if demo not in self._settings:
            model = getattr(self.load_module(demo), "Settings", Settings)
            if not (isinstance(model, type) and issubclass(model, Settings)):
                message = "write class Settings(vc.Settings), with vc.Settings as its base"
                raise InputError(message, self.project.get_demo_file(demo))
            self._settings[demo] = validate_demo_settings(
                model, demo, self.project, SettingsView(self)
            )
        return self._settings[demo]

    def load_top_level(self, name: str) -> dict[str, Any]:
        """Return a part of the top level of the settings that contains `name`, if it exists."""
        if name in self.project.demos:
            return {name: self._load_compatible_settings(name)}
        return dict(validate_general_settings(self.project, get_general_settings_model()))

    def _load_compatible_settings(self, other_demo: str) -> BaseModel:
        """Return another demo's settings.

        If the project replaced `other_demo` by one with other keys, a built-in demo cannot use
        those, and gets the default settings instead.
        """
        settings = self.load_settings(other_demo)
        user_modules = self.project.user_modules
        is_replaced = other_demo in user_modules and other_demo in self.project.defaults
        if self.demo in user_modules or not is_replaced:
            return settings
        builtin: type[BaseModel] = import_module(f"{BUILTIN_PACKAGE}.{other_demo}").Settings
        has_all_keys = type(settings).model_fields.keys() >= builtin.model_fields.keys()
        if has_all_keys and settings.model_config["extra"] == builtin.model_config["extra"]:
            return settings
        self.recorder.record_dependency(RAW_TABLE, other_demo)
        return builtin.model_validate(self.project.defaults[other_demo], context=SettingsView(self))


class SettingsView(Mapping[str, Any]):
    """A table of the effective settings. It records each key that is read as a dependency."""

    def __init__(self, loader: DemoLoader, path: tuple[str, ...] = (), table: Any = None) -> None:
        self._loader = loader
        self._path = path
        self._table = table

    def __getitem__(self, key: str) -> Any:
        path = (*self._path, key)
        entries = self._get_entries() if self._path else self._loader.load_top_level(key)
        if isinstance(entries.get(key), BaseModel):
            return SettingsView(self._loader, path, entries[key])
        self._loader.recorder.record_dependency(SETTING, *path)
        if key not in entries:
            raise KeyError(".".join(path))
        return entries[key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        try:
            return self[key]
        except KeyError as error:
            message = f"there is no setting {error.args[0]}; {suggest_name(key, list(self))}"
            raise AttributeError(message) from None

    def __iter__(self) -> Iterator[str]:
        self._loader.recorder.record_dependency(SETTING, *self._path)
        return iter(self._get_entries() if self._path else self._loader.project.config)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _get_entries(self) -> dict[str, Any]:
        fields = type(self._table).model_fields
        aliases = {name: field.alias for name, field in fields.items()}
        return {aliases.get(name) or name: value for name, value in self._table}
