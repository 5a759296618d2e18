"""Find the definitions that an entry point can run, by following names and imports.

The analysis is static: a tracer would slow the demos down, and would miss a call that a worker had
memoized for an earlier demo. It errs towards more, so a class includes all its methods.
"""

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from vcreport.cache.code_version import PACKAGE_DIRECTORY
from vcreport.demos import FINGERPRINTED_DIRECTORIES
from vcreport.project.model import CLASSES_DIRECTORY, DEMOS_DIRECTORY
from vcreport.provenance.definitions import MODULE_BODY, STAR_IMPORT, ModuleIndex

# A file, and a dotted name in its namespace. An empty name stands for all definitions.
Reference = tuple[str, str]

BUILTIN_DEMOS_PATH = "vcreport/demos"
# Only its imports are followed, to resolve names such as `vc.share`.
_PUBLIC_API_FILE = "vcreport/__init__.py"
# The package report_demos searches these directories in order.
_DEMO_DIRECTORIES = (DEMOS_DIRECTORY, BUILTIN_DEMOS_PATH)
_PACKAGE_DIRECTORIES = {"report_demos": _DEMO_DIRECTORIES, "report_classes": (CLASSES_DIRECTORY,)}
# With these, code can reach any global of its module.
_REFLECTIVE_BUILTINS = {"globals", "eval", "exec"}


@cache
def list_builtin_files() -> frozenset[str]:
    """Return the paths of vcreport's own files that are fingerprinted."""
    root = PACKAGE_DIRECTORY.parent
    return frozenset(
        path.relative_to(root).as_posix()
        for directory in FINGERPRINTED_DIRECTORIES
        for path in (root / directory).glob("[!.]*.py")
        if path.stem != "__init__"
    )


class CallGraph:
    """The references among vcreport's fingerprinted files and a project's `user_files`."""

    def __init__(self, user_files: Collection[str], load_index: Callable[[str], ModuleIndex]):
        self.get_index = cache(load_index)
        self._user_files = user_files
        self._files = {*user_files, *list_builtin_files(), _PUBLIC_API_FILE}
        # A demo may add any directory to sys.path.
        self._search_path = sorted({"", *map(posixpath.dirname, user_files)})
        self._get_successors = cache(lambda reference: list(self._iter_successors(*reference)))

    def find_definitions(self, entry_points: Iterable[Reference]) -> dict[str, list[str]]:
        """Return the sorted names of the definitions that `entry_points` can run, by file."""
        visited = set(entry_points)
        pending = list(visited)
        while pending:
            successors = set(self._get_successors(pending.pop())) - visited
            visited |= successors
            pending += successors
        names_by_file: dict[str, list[str]] = {}
        for file, name in sorted(visited):
            if file != _PUBLIC_API_FILE and name in self.get_index(file).definitions:
                names_by_file.setdefault(file, []).append(name)
        return names_by_file

    def list_loaded_entry_points(self, loaded_files: Collection[str]) -> list[Reference]:
        """Return what may run because `loaded_files` were loaded, besides what is called by name.

        That is all of a file that no import statement names, unless it is another demo.
        """
        imported_names: set[str] = set()
        for file in loaded_files:
            index = self.get_index(file)
            for targets in index.imports.values():
                imported_names.update(".".join(targets).split("."))
            # After `import package.module`, only the references name the module.
            for definition in index.definitions.values():
                for reference in definition.references:
                    if reference.partition(".")[0] in index.imports:
                        imported_names.update(reference.split("."))
        entry_points = []
        for file in loaded_files:
            directory, stem = posixpath.split(posixpath.splitext(file)[0])
            if stem in imported_names:
                entry_points.append((file, MODULE_BODY))
            elif directory != DEMOS_DIRECTORY or stem.startswith("_"):
                entry_points.append((file, ""))
        return entry_points

    def _iter_successors(self, file: str, name: str) -> Iterator[Reference]:
        index = self.get_index(file)
        root, dot, attributes = name.partition(".")
        for target in index.imports.get(root, ()):
            yield from self._resolve_import(file, target + dot + attributes)
        if file == _PUBLIC_API_FILE:
            return
        yield file, MODULE_BODY
        if not name or root in _REFLECTIVE_BUILTINS:
            yield from ((file, other) for other in (*index.definitions, *index.imports))
        if root in index.definitions:
            yield file, root
        elif root not in index.imports and name != MODULE_BODY:
            for target in index.imports.get(STAR_IMPORT, ()):
                yield from self._resolve_import(file, target.removesuffix(STAR_IMPORT) + root)
        if name in index.definitions:
            yield from ((file, other) for other in index.definitions[name].references)
            yield from (
                (file, other) for other in index.definitions if other.startswith(f"{name}.")
            )
        if name == MODULE_BODY and file in self._user_files:
            for other, definition in index.definitions.items():
                if any(self._is_user_name(file, used) for used in definition.decorators):
                    yield file, other

    def _is_user_name(self, file: str, name: str) -> bool:
        """Return whether the project defines the global `name` of `file`."""
        index, root = self.get_index(file), name.partition(".")[0]
        return root in index.definitions or any(
            source in self._user_files
            for target in index.imports.get(root, ())
            for source, _ in self._resolve_import(file, target)
        )

    def _resolve_import(self, importer: str, target: str) -> Iterator[Reference]:
        """Yield the file and name that the dotted `target` denotes, if it is fingerprinted."""
        parts = target.lstrip(".").split(".")
        directories: Iterable[str]
        if level := len(target) - len(target.lstrip(".")):
            directory = "/".join(importer.split("/")[:-level])
            directories = _DEMO_DIRECTORIES if directory in _DEMO_DIRECTORIES else [directory]
        elif parts[0] in _PACKAGE_DIRECTORIES:
            directories = _PACKAGE_DIRECTORIES[parts.pop(0)]
        else:
            directories = self._search_path if importer in self._user_files else [""]
        for directory in directories:
            for length in range(len(parts), 0, -1):
                stem = posixpath.join(directory, *parts[:length])
                for file in (f"{stem}/__init__.py", f"{stem}.py"):
                    if file in self._files:
                        # No definition is nested deeper than CLASS.METHOD, and a cycle must end.
                        yield file, ".".join(parts[length : length + 4])
                        return
