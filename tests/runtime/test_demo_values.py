"""Test how the values that a user's demo returns are stored and read."""


def test_numpy_values_and_dataclasses_are_serialized(write_demo, build_results):
    write_demo("""
        from dataclasses import make_dataclass
        values = make_dataclass("Values", list("abcd"))
        a, b = np.arange(4).reshape(2, 2), {np.int64(3): np.float32(0.5)}
        claim = vc.observation("mine.x", np.bool_(True), third=np.float64(1) / 3)
        return vc.Outcome(values(a, b, np.bool_(False), np.str_("x")), [claim])
    """)
    results = build_results()
    assert results["demos"]["mine"] == {
        "a": [[0, 1], [2, 3]],
        "b": {"3": 0.5},
        "c": False,
        "d": "x",
    }
    assert results["claims"]["mine.x"]["values"] == {"third": 0.333333333333}


def test_tables_are_detected_by_type(project, write_demo):
    write_demo("""
        alike = dict(estimate=1, low=0, high=2, wide_low=0, wide_high=3, trials=4)
        return vc.Outcome({
            "alike": {"m=1": {"m": 1}},
            "empty": vc.Table(("m", "k"), []),
            "deep": {"../a": vc.Table("m", [{"m": 1, "=x": alike}])},
        })
    """)
    names = [name for name in project.build().files if "mine" in name]
    assert sorted(names) == ["tables/mine-deep.%2E%2E%2Fa.csv", "tables/mine-empty.csv"]
    assert project.read("tables/mine-empty.csv") == "m,k\n"
    assert project.read("tables/mine-deep.%2E%2E%2Fa.csv").startswith("m,'=x\n1,\"{")


def test_estimates_are_detected_by_type_not_by_keys(project, write_demo):
    project.write_chapter("Share {{ demos.mine.x | num }}.")
    write_demo('return vc.Outcome({"x": vc.share(1, 4)})')
    project.build(formats="md", languages="en")
    assert "Share 0.25." in project.read("handout.en.md")
    write_demo('return vc.Outcome({"x": vars(vc.share(1, 4))})')
    assert "this is a table of values" in project.get_build_error(languages="en")


def test_numeric_keys_work_in_chapters_and_figures(project, write_demo):
    extra_source = """
        def draw(values, labels):
            import matplotlib.pyplot as plt
            plt.title(f"of {values['by_m'][10].trials}")
    """
    write_demo(
        'return vc.Outcome({"by_m": {10: vc.share(1, 4), 0.5: 7}})', extra_source=extra_source
    )
    project.write_chapter(
        "{{ demos.mine.by_m[10] }} and {{ demos.mine.by_m[0.5] }}\n\n![a](figure:mine)"
    )
    project.build(formats="md", languages="en")
    assert "0.25 and 7" in project.read("handout.en.md")
    assert ">of 4<" in project.read("figures/mine.en.svg")
    project.write_chapter("{{ demos.mine.by_m[20] }}")
    assert "'20' is undefined; known: 10, 0.5" in project.get_build_error(languages="en")


def test_demo_supports_argparse_defaults_and_data_frames(write_demo, build_results):
    write_demo("""
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--m", default=3)
        class Frame:
            def to_dict(self, orient):
                return {"records": [vars(parser.parse_args())]}[orient]
        return vc.Outcome({"t": vc.Table("m", Frame()), "names": {"b": 0, "a": 0}.keys()})
    """)
    assert build_results()["demos"]["mine"] == {"t": {"m=3": {"m": 3}}, "names": ["b", "a"]}
