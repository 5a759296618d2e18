"""Run the Pandoc executable of the optional package pypandoc-binary, and build its nodes."""

import subprocess
from pathlib import Path
from typing import Any

from vcreport.errors import BuildError, InputError

# A node of Pandoc's syntax tree has its type under "t", and its content under "c".
PandocNode = dict[str, Any]

_TIMEOUT_SECONDS = 120


def create_node(node_type: str, content: Any) -> PandocNode:
    return {"t": node_type, "c": content}


def execute_pandoc(
    arguments: list[str], content: bytes, working_directory: Path, *, feature: str, file: str
) -> subprocess.CompletedProcess[bytes]:
    """Run Pandoc on `content`, with limited time and memory.

    Errors name the `feature` that needs Pandoc, or the `file` on which it timed out.
    """
    try:
        return subprocess.run(
            [_find_executable(feature), *arguments, "+RTS", "-M2g", "-RTS"],
            input=content,
            capture_output=True,
            cwd=working_directory,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        message = f"Pandoc timed out after {_TIMEOUT_SECONDS} s; is a macro recursive?"
        raise InputError(message, file) from None


def _find_executable(feature: str) -> str:
    hint = "install it with: pip install pypandoc-binary"
    try:
        import pypandoc
    except ImportError:
        raise BuildError(f"{feature} needs Pandoc, from the extra `import`; {hint}") from None
    # A Pandoc on PATH may have another syntax tree, so only the packaged one is used.
    for path in (Path(pypandoc.__file__).parent / "files").glob("pandoc*"):
        if path.stem == "pandoc":
            return str(path)
    raise BuildError(f"the installed pypandoc does not include Pandoc; {hint}")
