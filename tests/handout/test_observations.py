"""Test each branch of the observations, from Hoeffding's inequality to the fundamental theorem."""

import numpy as np
import pytest
from support import compute_values, get_claim_sentence, run_demo

from vcreport.demos import symmetrization
from vcreport.theory.thresholds import Simulation

DEMOS = (
    "hoeffding",
    "uniform",
    "point_sets",
    "sauer",
    "growth",
    "one_sample",
    "symmetrization",
    "swaps",
    "bounds",
    "no_free_lunch",
)
# For each tuple of overrides: a claim id, its expected verdict, and a fragment of its English and
# of its Chinese sentence. A case with no fragments expects no sentence.
VERDICTS = {
    (): [
        ("hoeffding.vacuous", True, "until $m = 35$", "$m = 35$ 才降到"),
        ("hoeffding.informative", True),
        ("hoeffding.zero_tail", False),
        ("hoeffding.prefactor_dominates", True, "20.0 against 1.15", "它等于 20.0"),
        ("hoeffding.exponent_dominates", True, "3.96×10¹⁰ against 80.7", "它等于 3.96×10¹⁰"),
        ("hoeffding.bernstein_better", True, "pays for $\\varphi$ = 0.1", "取 0.1 时"),
        ("hoeffding.bernstein_worse", True, "= 0.5, the extra", "取 0.5 时"),
        ("hoeffding.gap_widens", True, "grows from 4.76", "4.76 增至"),
        ("hoeffding.rate_matters", True, "22.9 for $\\varphi$ = 0.5", "比值为 22.9"),
        ("hoeffding.fewer_suffice", True),
        ("hoeffding.fair_coin_sooner", True, "at $m = 90$. It then", "$m = 90$ 时就首次"),
        ("uniform.risks_differ", True),
        ("uniform.resolved", True),
        ("uniform.within_delta", True),
        ("uniform.levels_off", True, "stop mattering", "再多也无妨"),
        ("uniform.root_rate", True, "to within 2%", "变动为 2%"),
        ("uniform.loose_constant", True, "is 1.7 times", "1.7 倍"),
        ("uniform.excess_constrained", True, "better than promised", "好于理论保证"),
        ("uniform.excess_far_below", True, "0.035, against a guarantee of 0.51", "分位数为 0.035"),
        ("uniform.excess_falls_faster", True),
        ("uniform.real_excess_falls_faster", True, "about 0.99", "约为 0.99"),
        ("point_sets.triangle_shattered", True, "each of the 8", "8 种方案都"),
        ("point_sets.diagonals_cross", True, "diagonals that cross", "两条对角线"),
        ("point_sets.same_count", True, "“one inside” each keep 14", "都是 14 种"),
        ("point_sets.degenerate", True, "as “collinear” does", "“三点共线”即是"),
        ("point_sets.local_below_class", True, "“collinear” we see only 2", "局部维数只有 2"),
        ("sauer.tight", False, "with 14 of 15", "不到上界 15"),
        ("growth.sauer_loose", True, "1351 and the count 382", "方案数为 382"),
        ("one_sample.risks_differ", True, "varies by 0.13", "变化达 0.13"),
        ("one_sample.ghost_exposes", True, "no reason to repeat", "没有理由"),
        ("symmetrization.resolved", True),
        ("symmetrization.never_together", True, "very cautious", "十分保守"),
        ("symmetrization.ghost_costs_more", True, "dearer", "代价较大"),
        ("symmetrization.vacuous", False, "real guarantee", "实实在在"),
        ("swaps.lopsided", True, "contrivance", "刻意"),
        ("swaps.fewer_behaviours", False),
        ("swaps.vacuous", True, "0.75$ it is still above 1", "仍大于 1"),
        ("swaps.union_informative", True, "a further 31.0", "31.0 倍"),
        ("swaps.hoeffding_costs_more", True, "not the main culprit", "主要不在并集界"),
        ("bounds.large_saving", True),
        ("bounds.even_steps", True, "about the same price", "都差不多"),
        ("bounds.condition_decides", False),
        ("no_free_lunch.near_limit", True, "settles at", "最终稳定"),
    ],
    (
        "hoeffding.gamma=0.2",
        "hoeffding.rates=[0.1, 0]",
        "hoeffding.delta=0.001",
        "uniform.noise=0.49",
        "uniform.grid_sizes=[11, 2, 3]",
        "uniform.delta=0.5",
        "point_sets.triangle.points=[[0,0],[1,1],[2,2]]",
        "point_sets.square.points=[[0,0],[1,0],[2,0],[3,0]]",
        "sauer={class='interval', points=[1,2,3,4]}",
        "growth.sizes=[3,0]",
        "symmetrization.sample_size=1",
        "swaps.rho=[0]",
        "bounds.delta=0.28",
        "no_free_lunch.sample_sizes=[5, 1]",
    ): [
        ("hoeffding.vacuous", False),
        ("hoeffding.zero_tail", True, "= 0, no sample", "取 0 时"),
        ("hoeffding.prefactor_dominates", False),
        ("hoeffding.bernstein_worse", False),
        ("hoeffding.fewer_suffice", False),
        ("uniform.levels_off", False, "do cost something", "确有代价"),
        ("uniform.excess_constrained", False, "is empty", "空话"),
        ("uniform.excess_falls_faster", False),
        ("uniform.real_excess_falls_faster", False),
        ("point_sets.triangle_shattered", False, "Only 6 of these 8", "只能实现 6 种"),
        ("point_sets.diagonals_cross", False, "8 of the 16", "有 8 种"),
        ("point_sets.same_count", False),
        ("sauer.tight", True, "as they do in", "正是如此"),
        ("growth.sauer_loose", False, "both equal", "都等于"),
        ("symmetrization.vacuous", True, "promises nothing", "什么也保证不了"),
        ("swaps.hoeffding_costs_more", False),
        ("swaps.union_informative", False, "can reach 1", "不再提供信息"),
        ("bounds.condition_decides", True, "alone decides", "附加条件决定"),
        ("no_free_lunch.near_limit", False, "goes on rising", "继续上升"),
    ],
    (
        "hoeffding.rates=[0.5]",
        "hoeffding.tolerances=[0.45]",
        "hoeffding.delta=0.9",
        "uniform.threshold=0.575",
        "uniform.noise=0",
        "uniform.grid_sizes=[2]",
        "uniform.grid_size=2",
        "uniform.sample_sizes=[1, 16]",
        "uniform.sample_size=102",
        "uniform.trials=20000",
        "handout.point_sets=['triangle','square']",
        "symmetrization.sample_size=5",
        "swaps.rho=[0.9]",
        "swaps.first=[1, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 30]",
        "bounds.epsilon=0.9",
        "bounds.delta=1e-100",
    ): [
        ("hoeffding.exponent_dominates", False),
        ("hoeffding.bernstein_better", False),
        ("hoeffding.fair_coin_sooner", False),
        ("uniform.levels_off", None),
        ("uniform.root_rate", None),
        ("uniform.excess_far_below", False),
        ("point_sets.degenerate", False),
        ("point_sets.local_below_class", False),
        ("swaps.vacuous", False),
        ("swaps.lopsided", False),
        ("swaps.fewer_behaviours", True, "only 24", "只有 24"),
        ("bounds.large_saving", False),
        ("bounds.even_steps", False, "adds to the bill", "累加"),
    ],
    (
        "hoeffding.rates=[0.5]",
        "hoeffding.sample_sizes=[40, 41]",
        "uniform.noise=0.49",
        "uniform.grid_size=11",
        "uniform.sample_sizes=[200]",
    ): [
        ("hoeffding.gap_widens", False, "hides the trend", "掩盖趋势"),
        ("hoeffding.rate_matters", False),
        ("uniform.loose_constant", False, "not far off", "相差不远"),
        ("uniform.root_rate", None),
    ],
    (
        "hoeffding.gamma=0.001",
        "hoeffding.tolerances=[0.5]",
        "uniform.noise=0.5",
        "uniform.trials=300",
        "uniform.delta=0.000001",
        "handout.point_sets=[]",
        "swaps.rho=[1]",
    ): [
        ("hoeffding.informative", False),
        ("hoeffding.bernstein_better", None),
        ("hoeffding.bernstein_worse", None),
        ("hoeffding.fewer_suffice", None),
        ("hoeffding.fair_coin_sooner", None),
        ("uniform.risks_differ", False, "fair coin tosses", "抛硬币"),
        ("uniform.within_delta", None),
        ("uniform.resolved", False, "takes 3688878 trials", "要做 3688878 次"),
        ("uniform.excess_constrained", None, "nothing to learn", "无从学起"),
        ("uniform.real_excess_falls_faster", None),
        ("point_sets.degenerate", None),
        ("point_sets.local_below_class", None),
        ("one_sample.risks_differ", False, "happens to be flat", "水平的"),
        ("symmetrization.resolved", False, "at least", "至少要做"),
        ("swaps.hoeffding_costs_more", None, "no swap is bad", "一种坏交换也没有"),
    ],
    ("uniform.sample_sizes=[2, 100]", "uniform.grid_size=2", "uniform.delta=0.9"): [
        ("uniform.root_rate", False, "does not keep step", "并不同步"),
    ],
    ("seed=4", "uniform.trials=150"): [
        ("one_sample.ghost_exposes", False, "hides much", "掩盖了大半"),
        ("symmetrization.ghost_costs_more", None, "cannot tell", "分辨不出"),
    ],
    ("uniform.delta=1e-60", "symmetrization.sample_size=1"): [
        ("symmetrization.ghost_costs_more", False),
    ],
    # The first trial of this seed is one of the few that exceed γ.
    ("seed=3635", "uniform.trials=1", "uniform.delta=0.02"): [
        ("uniform.within_delta", False, "unlucky", "随机波动"),
    ],
}


def flatten_cases():
    cases = []
    for overrides, verdicts in VERDICTS.items():
        for name, verdict, *expected_fragments in verdicts:
            cases.append((overrides, name, verdict, expected_fragments))
    return cases


CASES = flatten_cases()


@pytest.mark.parametrize(
    ("overrides", "name", "verdict", "expected_fragments"),
    CASES,
    ids=[f"{name}-{verdict}" for _, name, verdict, _ in CASES],
)
def test_observation_has_expected_verdict_and_sentences(
    overrides, name, verdict, expected_fragments
):
    claim = compute_values(*overrides)["claims"][name]
    assert (claim["holds"] if claim["decided"] else None) is verdict
    sentences = [
        " ".join(get_claim_sentence(name, language, *overrides).split())
        for language in ("en", "zh")
    ]
    if expected_fragments:
        assert all(
            fragment in text for fragment, text in zip(expected_fragments, sentences, strict=True)
        ), sentences
    else:
        assert sentences == ["", ""]


def test_trial_beyond_vc_bound_is_counted(monkeypatch):
    """Stub the simulation, since no seed produces such large deviations."""
    stub_results = {None: Simulation(np.full(2000, 0.9), np.zeros(2000))}
    monkeypatch.setattr(symmetrization, "simulate_grids", lambda *_: stub_results)
    claim = run_demo("symmetrization")["claims"]["symmetrization.never_together"]
    assert (claim["holds"], claim["values"]["beyond"]["estimate"]) == (False, 1)


def test_every_observation_has_true_and_false_case():
    tested_cases = {(name, verdict) for _, name, verdict, _ in CASES}
    tested_cases.add(("symmetrization.never_together", False))
    expected_cases = set()
    for name, claim in compute_values()["claims"].items():
        if name.partition(".")[0] in DEMOS and claim["kind"] == "observation":
            expected_cases |= {(name, True), (name, False)}
    assert expected_cases - tested_cases == set()
