"""Run Pandoc, and inspect its syntax tree in the JSON form."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vcreport.errors import InputError
from vcreport.executor.pandoc import PandocNode, execute_pandoc
from vcreport.executor.pandoc import create_node as create_node

Node = PandocNode

_ERROR_POSITION = re.compile(r"\(line (\d+), column \d+\):?")
_MISSING_INCLUDE = re.compile(r"^\[WARNING\] Could not load include file (.+?) at ", re.MULTILINE)


def run_pandoc(content: bytes, input_format: str, file: str, working_directory: Path) -> Node:
    """Return the tree of `content`. A syntax error has its line number within `content`."""
    arguments = ["--from", input_format, "--to", "json"]
    process = execute_pandoc(arguments, content, working_directory, feature="import", file=file)
    log = process.stderr.decode(errors="replace")
    if process.returncode:
        position = _ERROR_POSITION.search(log)
        reason = " ".join(log[position.end() if position else 0 :].split())[:200]
        line = int(position[1]) if position else None
        raise InputError(f"Pandoc cannot read this file: {reason}", file, line)
    tree: Node = json.loads(process.stdout)
    for name in _MISSING_INCLUDE.findall(log):
        tree["blocks"].append(create_unconverted(name, f"the included file {name} is missing"))
    return tree


def create_unconverted(source: str, reason: str, location: str = "") -> Node:
    """Return a node, of a type that Pandoc lacks, for `source` that is to be shown as code."""
    return create_node("Unconverted", [source, reason, location])


def iter_nodes(value: Any) -> Iterator[Node]:
    """Yield every node in `value`, parents first."""
    if isinstance(value, dict):
        if "t" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from iter_nodes(item)


def extract_text(value: Any) -> str:
    """Return the words and formulas in `value`, without markup."""
    parts = []
    for node in iter_nodes(value):
        if node["t"] == "Str":
            parts.append(node["c"])
        elif node["t"] in ("Code", "Math"):
            parts.append(node["c"][1])
        elif node["t"] in ("Space", "SoftBreak", "LineBreak", "Para", "Plain"):
            parts.append(" ")
    return " ".join("".join(parts).split())
