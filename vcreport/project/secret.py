"""Derive each variant's random seed and each student's file name from the project's secret."""

import hashlib
import hmac
import json
import os

from vcreport.errors import InputError
from vcreport.project.documents import DocumentSpec
from vcreport.project.model import Project
from vcreport.project.options import SECRET_KEY, SECRET_VARIABLE
from vcreport.project.sources import SETTINGS_FILE
from vcreport.project.toml_files import find_key_line

# 96 bits, which cannot be guessed through a web server.
_TOKEN_LENGTH = 24


def get_secret(project: Project) -> str:
    """Return the secret from --set, the environment or report.toml, or "" if there is none."""
    if SECRET_KEY in project.overrides:
        secret, file, line = project.overrides[SECRET_KEY], "--set", None
    elif os.environ.get(SECRET_VARIABLE, "").strip():
        return os.environ[SECRET_VARIABLE].strip()
    else:
        secret, file = project.user_tables.get(SECRET_KEY, ""), SETTINGS_FILE
        line = find_key_line([SECRET_KEY], project.user_settings_text) if secret else None
    if not isinstance(secret, str):
        # The message omits the value, since logs are often public.
        raise InputError(f"{SECRET_KEY} must be text in double quotes", file, line)
    return secret.strip()


def require_secret(project: Project) -> None:
    """Raise InputError if the project has a sheet but no secret."""
    sheets = [spec.name for spec in project.documents if spec.kind == "sheet"]
    if not get_secret(project) and sheets:
        raise InputError(
            f"the sheet {sheets[0]} needs a {SECRET_KEY}, or students could compute its answers; "
            "run `vcreport init .` in the project, which adds one and keeps the numbers of "
            "existing sheets",
            SETTINGS_FILE,
        )


def derive_seed(secret: str, sheet: DocumentSpec, variant_id: str) -> int:
    """Return the seed of a variant. The sheet's own `seed` replaces the secret and its name."""
    if sheet.seed is None:
        digest = _sign_message(secret, "seed", sheet.name, variant_id)
    else:
        digest = hashlib.sha256(f"{sheet.seed}|{variant_id}".encode()).digest()
    return int.from_bytes(digest[:7])


def derive_token(secret: str, *names: str) -> str:
    """Return a file name that only a holder of `secret` can compute from `names`."""
    return _sign_message(secret, "token", *names).hex()[:_TOKEN_LENGTH]


def _sign_message(secret: str, *parts: str) -> bytes:
    return hmac.digest(secret.encode(errors="replace"), json.dumps(parts).encode(), "sha256")
