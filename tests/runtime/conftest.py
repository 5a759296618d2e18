"""Fixtures for writing a user's demo and building its results."""

import json
from textwrap import dedent

import pytest

DEMO_IMPORTS = "import numpy as np\nimport vcreport as vc\n"


@pytest.fixture
def write_demo(project):
    """Return a function that writes a demo. `body` starts at line 4, before `extra_source`."""

    def write_source(body, name="mine", extra_source=""):
        indented_body = "".join(f"    {line}\n" for line in dedent(body).strip().split("\n"))
        source = (
            f"{DEMO_IMPORTS}def run(settings, context):\n{indented_body}{dedent(extra_source)}\n"
        )
        project.write(f"report/demos/{name}.py", source)

    return write_source


@pytest.fixture
def build_results(project):
    """Return a function that builds the project and returns the parsed results.json."""

    def build_and_load(**options):
        project.build(formats="md", **options)
        return json.loads(project.read("results.json"))

    return build_and_load
