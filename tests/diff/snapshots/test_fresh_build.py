"""Test that the in-memory build reapplies the stored --set overrides."""

from vcreport.diff import diff


def test_stored_override_is_reapplied_and_overridden_value_is_noted(course):
    old = course.build_output("hoeffding.gamma=0.2", formats="md")
    course.replace_text("report/report.toml", "[uniform]", "[hoeffding]\ngamma = 0.3\n[uniform]")
    changes = diff(old, project=course.directory, jobs=1)
    assert not changes.differs
    assert "--set hoeffding.gamma=0.2" in changes.view()
    assert "overrides the project’s hoeffding.gamma = 0.3" in changes.view()


def test_invalid_stored_override_is_rejected(course, diff_error):
    with course.edit_json("output/manifest.json") as manifest:
        manifest["options"]["overrides"] = ['hoeffding."gone\\u001b\\n"=1']
    assert "no longer valid: hoeffding.gone\\u001b" in diff_error(
        course.old_output, project=course.directory
    )
