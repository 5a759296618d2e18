"""Checksums of bytes and of structured data. Manifests and records store some of them."""

import hashlib
import json
from typing import Any


def compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def compute_pseudonym(name: str) -> str:
    """Return a short checksum to publish instead of `name`."""
    return compute_checksum(name.encode(errors="replace"))[:16]


def compute_fingerprint(*values: Any) -> str:
    """Return one checksum of JSON data, which may also contain bytes, dataclasses and structs."""
    return compute_checksum(json.dumps(values, default=_to_json).encode())


def _to_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return compute_checksum(value)
    field_names = getattr(value, "__struct_fields__", None)
    if field_names is None:
        return vars(value)
    return {name: getattr(value, name) for name in field_names}
