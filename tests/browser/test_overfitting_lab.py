"""Drive the overfitting lab, and compare what it displays with results.json."""

import re

import pytest

EDGE_CASE_OVERRIDES = [
    'overfitting.target=[0, "1/3"]',
    "overfitting.sample_size=1",
    "overfitting.max_intervals=2",
]

READ_EACH_INTERVAL_COUNT = """(panel) => {
  const slider = panel.querySelector("[type=range]");
  const queryAll = (selector) => [...panel.querySelectorAll(selector)];
  return Array.from({ length: Number(slider.max) + 1 }, (_, j) => {
    slider.value = j;
    slider.dispatchEvent(new Event("input"));
    return {
      status: panel.querySelector(".lab-status").textContent.replaceAll("\\u00a0", " "),
      missed: queryAll(".missed").length,
      line: [...panel.querySelector(".lab-fit .curve").points].map(({ x }) => x),
      target: queryAll(".target").map((box) => box.getBBox())
        .flatMap(({ x, width }) => [x, x + width]),
    };
  });
}"""


def to_svg_endpoints(intervals):
    """Convert the endpoints of `intervals` to approximate SVG x coordinates, for comparison."""
    endpoints = [
        1 / 3 if endpoint == "1/3" else endpoint for interval in intervals for endpoint in interval
    ]
    return pytest.approx([30 + 302 * endpoint for endpoint in endpoints], abs=0.01)


@pytest.mark.parametrize("overrides", [[], EDGE_CASE_OVERRIDES])
def test_every_fit_is_displayed_and_risk_is_hidden_until_prediction(
    build_site, open_page, overrides
):
    site = build_site(languages="en", overrides=['handout.chapters=["overfitting"]', *overrides])
    lab = open_page(site.get_url("en"), 390).locator("#lab-overfitting .lab-panel")
    data = site.demos["overfitting"]
    for number, sample in enumerate(data["samples"], 1):
        lab.locator("fieldset").get_by_label(str(number)).check()
        if number > 1:
            lab.get_by_role("button", name="Predict again").click()
        assert not any(
            view["target"] or "risk" in view["status"]
            for view in lab.evaluate(READ_EACH_INTERVAL_COUNT)
        )
        lab.locator("[type=text]").fill(str(min(sample["fits"], key=lambda fit: fit["risk"])["j"]))
        lab.locator("[type=text]").press("Enter")
        assert lab.locator(".lab-feedback").text_content().startswith("Right")
        for fit, view in zip(sample["fits"], lab.evaluate(READ_EACH_INTERVAL_COUNT), strict=True):
            actual = list(map(float, re.findall(r"\d+(?:\.\d+)?", view["status"])))
            expected = (
                fit["j"],
                fit["errors"],
                len(sample["points"]),
                fit["training_error"],
                fit["risk"],
            )
            assert actual[:5] == pytest.approx(expected, rel=5e-3)
            assert view["missed"] == fit["errors"]
            assert view["line"][1:-1:2] == to_svg_endpoints(fit["intervals"])
            assert view["target"] == to_svg_endpoints(data["target"])
