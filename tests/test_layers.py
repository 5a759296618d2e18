"""Test the import-linter contracts in pyproject.toml."""

from support import ROOT, run_python


def test_imports_follow_layers_and_form_no_cycle():
    script = "from importlinter.cli import lint_imports_command as lint; lint(['--no-cache'])"
    process = run_python("-c", script, cwd=ROOT)
    assert process.returncode == 0, process.stdout + process.stderr
    assert "2 kept" in process.stdout
