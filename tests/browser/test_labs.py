"""Drive each lab, and compare what it displays with results.json."""

import json
import re
from fractions import Fraction
from itertools import product

import pytest
from support import get_labels

from vcreport.results.notation import in_full, significant
from vcreport.theory.bounds import BOUNDS
from vcreport.theory.classes import COUNTED_CLASSES

LABS = ("overfitting", "shattering", "sauer", "swaps", "bounds")
CURVES = ("exact_probability", "sum_over_behaviours", "hoeffding_union")

READ_PANEL = """(panel) => {
  const getText = (node) => node.textContent.replaceAll("\\u00a0", " ");
  const isVisible = (node) => node.checkVisibility();
  const findVisible = (selector) => [...panel.querySelectorAll(selector)].filter(isVisible);
  const getPoints = (shape) => [...shape.points].map(({ x, y }) => [x, y]);
  return {
    status: getText(panel.querySelector(".lab-status[role=status]")),
    verdict: findVisible(".lab-verdict[role=status]").map(getText).join(),
    rows: findVisible("tbody tr, tfoot tr").map((row) => [...row.cells].map(getText)),
    values: findVisible("dd").map(getText),
    marked: findVisible("mark").map(getText),
    boundaries: findVisible("polyline.boundary").map(getPoints),
    curves: findVisible(".lab-chart .curve").map(getPoints),
    outlines: findVisible(".lab-points .smallest").map(getPoints),
    dots: findVisible(".lab-points .common, .sufficient")
      .map((dot) => [dot.cx.baseVal.value, dot.cy.baseVal.value]),
    offending: findVisible(".offending").map((point) => findVisible(".point").indexOf(point) + 1),
  };
}"""

# Select each labeling and read the panel, all in one round trip to the browser.
READ_EACH_LABELING = f"""(panel, labelings) => labelings.map((labeling) => {{
  panel.querySelectorAll(".point").forEach((point, i) => {{
    if (point.ariaPressed !== String(labeling[i] === "1")) point.dispatchEvent(new Event("click"));
  }});
  return ({READ_PANEL})(panel);
}})"""


@pytest.fixture(scope="module")
def builtin_site(build_site):
    """A site with only the chapters that have a lab, which loads much faster than the handout."""
    chapters = ["overfitting", "half-planes", "sauer", "random-swaps", "fundamental-theorem"]
    return build_site(overrides=[f"handout.chapters={json.dumps(chapters)}"])


def get_panel(page, name):
    return page.locator(f"#lab-{name} .lab-panel")


def select_option(lab, text, group=0):
    lab.locator("fieldset").nth(group).get_by_label(str(text), exact=True).check()


def submit_prediction(lab, guess):
    """Enter `guess` in `lab` and return the feedback text."""
    if lab.locator("[type=text]").is_hidden():
        lab.get_by_role("button", name="Predict again").click()
    lab.locator("[type=text]").fill(str(guess))
    lab.locator("[type=text]").press("Enter")
    return lab.locator(".lab-feedback[role=status]").text_content()


def format_exact(value):
    return f"({', '.join(map(in_full, value))})" if isinstance(value, list) else in_full(value)


def format_intervals(intervals):
    return " ∪ ".join(
        f"[{format_exact(left)}, " + ("∞)" if right is None else f"{format_exact(right)}]")
        for left, right in intervals
    )


def to_svg_points(points):
    """Convert unit coordinates to approximate SVG coordinates, for comparison."""
    return [pytest.approx([200 * x, 200 * (1 - y)], abs=0.01) for x, y in points]


def assert_certificate_displayed(view, record, labeling):
    certificate, mark = record["certificates"][labeling], record["sketch"]["marks"].get(labeling)
    verdict = "realized" if certificate["realizable"] else "impossible"
    assert view["status"].startswith(f"The labeling {labeling or '(empty)'} is {verdict}.")
    columns = [
        record["points"],
        labeling,
        *(certificate[key] for key in ("margins", "alpha") if key in certificate),
    ]
    expected = [list(map(format_exact, row)) for row in zip(*columns, strict=True)]
    assert [row[1:] for row in view["rows"]] == expected
    for letter, key in {"𝑤": "w", "𝑏": "b", "𝛼": "alpha", "𝑐": "c", "𝑧": "common_point"}.items():
        if key in certificate:
            assert re.search(
                f"{letter} = {re.escape(format_exact(certificate[key]))}[ ,]", view["status"]
            )
    if "w" in certificate:
        assert [end for line in view["boundaries"] for end in line] == to_svg_points(mark["line"])
    elif "alpha" in certificate:
        assert view["dots"] == to_svg_points([mark["common_point"]])
    elif "box" in certificate or "corners" in certificate:
        assert view["outlines"] == [to_svg_points(mark["outline"])]
        assert view["offending"] == ([certificate["zero"]] if "zero" in certificate else [])
        assert (
            " × ".join(format_intervals([side]) for side in certificate.get("box") or [])
            in view["status"]
        )
    elif "intervals" in certificate:
        assert format_intervals(certificate["intervals"]) in view["status"]
        assert format_intervals(certificate["scaled_intervals"]) in view["status"]
        endpoints = [end for pair in mark["intervals"] for end in pair]
        inner_endpoints = [200 * end for end in endpoints if end not in record["sketch"]["frame"]]
        assert [line[0][0] for line in view["boundaries"]] == pytest.approx(
            inner_endpoints, abs=0.01
        )
    else:
        assert view["offending"] == sorted(certificate["offending"])


def test_shattering_lab_displays_every_stored_certificate(site, open_page):
    lab, english_labels = get_panel(open_page(site.get_url("en")), "shattering"), get_labels()["en"]
    data = site.demos["point_sets"]
    all_fallback_sets = [*data["stand_ins"].items(), *site.demos["rectangles"]["sets"].items()]
    for class_id, class_name in english_labels["classes"].items():
        select_option(lab, class_name)
        configured_sets = [
            (name, record)
            for name, record in data["sets"].items()
            if record["hypothesis_class"] == class_id
        ]
        fallback_sets = [
            (name, record)
            for name, record in all_fallback_sets
            if record["hypothesis_class"] == class_id and record["complete"]
        ]
        sets = (
            configured_sets
            if any(record["complete"] for _, record in configured_sets)
            else configured_sets + fallback_sets
        )
        options = lab.locator("fieldset").nth(1).locator("label").all()
        for option, (name, record) in zip(options, sets, strict=True):
            title = english_labels["point_sets"][name] if record["standard"] else name
            if not record["complete"]:
                assert option.text_content().startswith(f"{title} ({record['n']} points")
                assert option.locator("input").is_disabled()
                continue
            assert option.text_content() == title
            option.click()
            assert submit_prediction(lab, record["realized"]).startswith("Right")
            labelings = list(record["certificates"])
            views = lab.evaluate(READ_EACH_LABELING, labelings)
            for labeling, view in zip(labelings, views, strict=True):
                assert_certificate_displayed(view, record, labeling)
            assert views[0]["values"] == [
                f"{record['realized']} / {record['total']}",
                str(record["local_dimension"]),
                "∞" if record["vc_dimension"] is None else str(record["vc_dimension"]),
            ]


@pytest.mark.parametrize("name", ["2", "<script>"])
def test_coincident_points_are_each_clickable(edge_case_site, open_page, name):
    lab = get_panel(open_page(edge_case_site.get_url("en"), 390), "shattering")
    select_option(lab, name, group=1)
    for point in lab.locator(".point").all():
        point.click(timeout=5000)
    assert lab.evaluate(READ_PANEL)["status"] == "The labeling is 0111."


def test_next_button_cycles_through_impossible_labelings(builtin_site, open_page):
    lab = get_panel(open_page(builtin_site.get_url("en")), "shattering")
    select_option(lab, "intervals")
    submit_prediction(lab, 0)
    impossible, visited = builtin_site.demos["point_sets"]["sets"]["interval"]["impossible"], []
    for _ in impossible:
        lab.get_by_role("button", name="Next impossible labeling").click()
        visited.append(lab.locator(".lab-status code").first.text_content())
    assert sorted(visited) == impossible


def test_sauer_lab_displays_every_split(site, open_page):
    lab, data = get_panel(open_page(site.get_url("en")), "sauer"), site.demos["sauer"]
    assert lab.get_by_role("radio").count() == len(data["splits"])
    for coordinate, split in reversed(data["splits"].items()):
        select_option(lab, coordinate)
        assert submit_prediction(lab, split["I"]["size"]).startswith("Right")
        view = lab.evaluate(READ_PANEL)
        assert view["marked"] == [y[int(coordinate) - 1] for y in data["family"]["members"] or []]
        for column, name in enumerate(("F0", "F1", "U", "I"), 1):
            part = split[name]
            totals = [format_exact(part[key]) for key in ("size", "dimension", "bound")]
            cells = [row[column] for row in view["rows"] if row[column] != "–"]
            assert cells == [*(part["members"] or []), *totals]
        sizes = split["U"]["size"], split["I"]["size"], data["family"]["size"]
        assert "{} + {} = {} ".format(*sizes) in view["status"]


def test_swaps_lab_reproduces_worked_example(site, open_page):
    lab, data = get_panel(open_page(site.get_url("en")), "swaps"), site.demos["swaps"]

    def format_row(behaviour, differences, total):
        return [
            f"𝑡 = {format_exact(behaviour['threshold'])}",
            format_exact(total),
            *map(format_exact, differences),
        ]

    unswapped = [
        format_row(behaviour, behaviour["differences"], behaviour["total"])
        for behaviour in data["behaviours"]
    ]
    assert lab.evaluate(READ_PANEL)["rows"][2:] == unswapped
    example, halves = data["example"], []
    for pair, sign in zip(data["pairs"].values(), example["signs"], strict=True):
        halves.append(
            [f"{format_exact(pair[side])}{pair[f'{side}_label']}" for side in ("first", "second")][
                ::sign
            ]
        )
        if sign < 0:
            lab.get_by_label(f"Swap pair {pair['i']}", exact=True).click()
    view = lab.evaluate(READ_PANEL)
    assert [row[2:] for row in view["rows"][:2]] == list(map(list, zip(*halves, strict=True)))
    swapped = format_row(example["behaviour"], example["signed_differences"], example["total"])
    assert swapped in view["rows"]
    assert f"sum is {example['largest_total']}," in view["verdict"]
    lab.get_by_role("button", name="Undo all swaps").click()
    assert lab.evaluate(READ_PANEL)["rows"][2:] == unswapped


def test_swaps_lab_displays_every_level(site, open_page):
    lab, data = get_panel(open_page(site.get_url("en")), "swaps"), site.demos["swaps"]
    assert submit_prediction(lab, next(iter(data["levels"].values()))["bad_swaps"]).startswith(
        "Right"
    )
    slider = lab.get_by_role("slider")
    slider.press("Home")
    for level in data["all_levels"].values():
        view = lab.evaluate(READ_PANEL)
        assert slider.get_attribute("aria-valuetext") == str(Fraction(str(level["rho"])))
        assert [value.split()[0] for value in view["values"]] == [
            significant(level[curve]) for curve in CURVES
        ]
        assert f" {level['bad_swaps']} out of {data['swap_count']}." in view["status"]
        totals = [behaviour["total"] for behaviour in data["behaviours"]]
        exceeding_totals = [
            format_exact(total) for total in totals if abs(total) > level["largest_allowed"]
        ]
        assert view["marked"] == exceeding_totals
        assert view["verdict"].startswith("This swap is bad") == bool(exceeding_totals)
        slider.press("ArrowRight")


def test_enumerating_all_swaps_matches_stored_bad_swap_count(edge_case_site, open_page):
    lab, data = (
        get_panel(open_page(edge_case_site.get_url("en")), "swaps"),
        edge_case_site.demos["swaps"],
    )
    level = next(
        candidate
        for candidate in data["all_levels"].values()
        if 0 < candidate["bad_swaps"] < data["swap_count"]
    )
    lab.get_by_role("slider").fill(str(list(data["all_levels"].values()).index(level)))
    bad_swap_count = 0
    for step in range(1, data["swap_count"] + 1):
        # A Gray code enumerates every swap by toggling one pair per step.
        pair = min((step & -step).bit_length(), data["m"])
        lab.get_by_label(f"Swap pair {pair}", exact=True).press("Space")
        bad_swap_count += lab.evaluate(READ_PANEL)["verdict"].startswith("This swap is bad")
    assert bad_swap_count == level["bad_swaps"]


def test_bounds_lab_displays_every_option_combination(site, open_page):
    lab, data = get_panel(open_page(site.get_url("en")), "bounds"), site.demos["bounds"]["lab"]
    english_labels, order = get_labels()["en"], ("realizable", "uniform", "erm")
    submit_prediction(lab, 1)
    classes = {name: english_labels["classes"][name] for name in COUNTED_CLASSES}
    menus = classes, data["charts"], data["deltas"]
    names = [*classes.values(), *map(format_exact, [*data["charts"], *data["deltas"]])]
    assert lab.locator("fieldset label").all_text_contents() == names
    views = lab.evaluate(
        f"""(panel, choices) => choices.map((choice) => {{
          panel.querySelectorAll("fieldset").forEach((menu, i) => menu.elements[choice[i]].click());
          return ({READ_PANEL})(panel);
        }})""",
        [list(choice) for choice in product(*(range(len(menu)) for menu in menus))],
    )
    for (class_id, epsilon, delta), view in zip(product(*menus), views, strict=True):
        chart = data["charts"][epsilon]
        for bound, row, curve, dot in zip(
            order, view["rows"], view["curves"], view["dots"], strict=True
        ):
            stored_curve, bound_spec = chart["curves"][class_id][bound], BOUNDS[bound]
            assert row == [
                english_labels["bounds"][bound],
                f"𝑚𝜀{'²' * (bound_spec.power - 1)} ≥ {bound_spec.least}",
                str(chart["condition_from"][bound]["m"]),
                str(stored_curve["sufficient"][delta]["m"]),
            ]
            assert f" {row[-1]} " in view["status"]
            assert len(curve) == len(stored_curve["points"].split())
            # The dot at the sufficient size lies on the curve segment that crosses δ.
            last_x_above = [x for x, y in curve if y <= dot[1]][-1]
            first_x_below = next(x for x, y in curve if y > dot[1])
            assert last_x_above - 0.5 <= dot[0] <= first_x_below + 0.5


@pytest.mark.parametrize("name", LABS)
def test_result_is_hidden_until_valid_prediction(builtin_site, open_page, name):
    lab = get_panel(open_page(builtin_site.get_url("en")), name)
    result, initial_view = lab.locator(".lab-result"), lab.evaluate(READ_PANEL)
    for invalid_input in ("", "many", "-1", "1.5", "1e-3"):
        assert submit_prediction(lab, invalid_input).startswith("Enter a whole number")
        assert result.is_hidden()
    # As typed with a Chinese input method.
    assert submit_prediction(lab, "１，００１").startswith("You predicted 1001. The answer is ")
    assert result.is_visible()
    assert lab.evaluate(READ_PANEL)["status"] != initial_view["status"]
    lab.get_by_role("button", name="Predict again").click()
    assert result.is_hidden()
    assert lab.evaluate(READ_PANEL) == initial_view


def test_prediction_accepts_common_number_notations(builtin_site, open_page):
    lab = get_panel(open_page(builtin_site.get_url("en")), "bounds")
    for notation in ("4e5", "40万", "4×10^5", "4×10⁵", "400 000", "400k", "0.4 million", "0.4百万"):
        assert submit_prediction(lab, notation).startswith("Close: you predicted 400000,")
    assert submit_prediction(lab, "10^4").startswith("You predicted 10000.")


@pytest.mark.parametrize("name", LABS)
def test_result_stays_visible_after_second_enter_and_option_change(builtin_site, open_page, name):
    page = open_page(builtin_site.get_url("en"))
    lab = get_panel(page, name)
    submit_prediction(lab, 1)
    page.keyboard.press("Enter")
    assert lab.locator(".lab-result").is_visible()
    lab.locator("[type=radio]:not(:checked), [type=range]").first.press(
        "ArrowLeft" if name == "swaps" else "Space"
    )
    assert lab.locator(".lab-result").is_visible()
    assert lab.locator(".lab-feedback").text_content() == "Now explore freely."


def test_curves_move_right_as_epsilon_decreases(builtin_site, open_page):
    lab = get_panel(open_page(builtin_site.get_url("en")), "bounds")
    submit_prediction(lab, 1)
    x_positions = []
    for epsilon in sorted(builtin_site.demos["bounds"]["lab"]["charts"], key=float, reverse=True):
        select_option(lab, epsilon, group=1)
        x_positions.append([x for x, _ in lab.evaluate(READ_PANEL)["dots"]])
    assert all(list(curve) == sorted(set(curve)) for curve in zip(*x_positions, strict=True))


def test_shattering_lab_displays_verdicts_of_user_classes(user_site, open_page):
    lab = get_panel(open_page(user_site.get_url("en"), 390), "shattering")
    for class_name, set_name in (("quadrants", "stairs"), ("rays", "three")):
        record = user_site.demos["point_sets"]["sets"][set_name]
        select_option(lab, class_name)
        assert submit_prediction(lab, record["realized"]).startswith("Right")
        views = lab.evaluate(READ_EACH_LABELING, list(record["certificates"]))
        for (labeling, certificate), view in zip(
            record["certificates"].items(), views, strict=True
        ):
            verdict = "realized" if certificate["realizable"] else "impossible"
            assert view["status"].strip() == f"The labeling {labeling} is {verdict}."
    assert lab.locator(".position").all_text_contents() == ["1", "2.5", "4"]


def test_certificate_marks_have_legend(builtin_site, open_page):
    lab = get_panel(open_page(builtin_site.get_url("en")), "shattering")
    select_option(lab, get_labels()["en"]["point_sets"]["square"], group=1)
    submit_prediction(lab, 1)
    assert lab.locator(".lab-key").all_text_contents() == ["where the hypothesis is 1"]
    lab.get_by_role("button", name="Next impossible labeling").click()
    expected_legend = ["hull of the ones", "hull of the zeros", "in both hulls"]
    assert lab.locator(".lab-key").all_text_contents() == expected_legend


def test_lab_is_operable_by_keyboard(builtin_site, open_page):
    page = open_page(builtin_site.get_url("en") + "#lab-shattering")
    lab, square = get_panel(page, "shattering"), builtin_site.demos["point_sets"]["sets"]["square"]
    lab.get_by_label("half-planes").focus()
    for key in ("Tab", "ArrowRight", "ArrowRight", "Tab", *str(square["realized"]), "Enter"):
        page.keyboard.press(key)
    assert lab.locator(".lab-feedback").text_content().startswith("Right")
    for key in ("Tab", "Tab", "Tab", "Space", "Enter", "Tab", "Space"):
        page.keyboard.press(key)
    assert_certificate_displayed(lab.evaluate(READ_PANEL), square, "1010")


def test_bilingual_labs_have_separate_language_and_state(builtin_site, open_page):
    page = open_page(builtin_site.get_url("zh-en"))
    for name in LABS:
        chinese, english = get_panel(page, name), page.locator(f"[data-twin=lab-{name}] .lab-panel")
        submit_prediction(chinese, 1)
        assert english.locator(".lab-result").is_hidden()
        submit_prediction(english, 1)
        assert chinese.locator(".lab-feedback").text_content().startswith("你的预测是 1")
        assert not re.search("[一-鿿]", english.text_content())
        assert not re.search("[a-z]{3}|[{}]", chinese.text_content())
    assert page.locator("[type=radio]:checked").count() == page.locator("fieldset").count()


def test_lab_labels_have_same_keys_and_placeholders_in_both_languages():
    def get_placeholders(table):
        if isinstance(table, str):
            return set(re.findall(r"\{(\w+)\}", table))
        return {key: get_placeholders(value) for key, value in table.items()}

    chinese, english = (get_labels()[language]["labs"] for language in ("zh", "en"))
    assert get_placeholders(chinese) == get_placeholders(english)
    assert chinese["bounds"]["conditions"] == english["bounds"]["conditions"]


def test_page_embeds_only_used_labs_in_chapter_language(build_site, open_page):
    chapter = '# 我的一章\n\n::: lab {#lab-sauer}\n写出 id="lab-swaps"> 也只是文字。\n:::\n'
    settings = 'handout.chapters = ["mine"]\nsauer = {class = "constant", points = [1], delete = 1}'
    files = {"report/report.toml": settings, "report/zh/mine.md": chapter}
    site = build_site(files, languages="en")
    page = open_page(site.get_url("en"))
    embedded_names = page.locator("script[data-lab]").evaluate_all(
        "(elements) => elements.map((s) => s.dataset.lab)"
    )
    assert [name for name in embedded_names if name in LABS] == ["sauer"]
    assert json.loads(page.locator("[data-lab=sauer]").text_content()) == site.demos["sauer"]
    assert get_labels()["zh"]["labs"]["swaps"]["name"] not in site.read_text("handout.en.html")
    lab = get_panel(page, "sauer")
    assert submit_prediction(lab, 0).startswith("预测正确")
    assert lab.evaluate(READ_PANEL)["rows"][0] == ["1", "（空）", "–", "（空）", "–"]


def test_empty_point_sets_setting_falls_back_to_one_set_per_class(build_site, open_page):
    overrides = ["handout.point_sets=[]", 'handout.chapters=["half-planes"]']
    lab = get_panel(
        open_page(build_site(languages="en", overrides=overrides).get_url("en")), "shattering"
    )
    for name in get_labels()["en"]["classes"].values():
        select_option(lab, name)
        submit_prediction(lab, 1)
        assert re.match(
            r"The labeling 10+ is (realized|impossible)", lab.evaluate(READ_PANEL)["status"]
        )
