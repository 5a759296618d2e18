"""Count how often `vcreport diff` reports a new seed as a change, and detects a real change."""

import argparse

from benchmarks.default_project import EXECUTOR, load_default_project
from vcreport.diff.compare.builds import compare_builds
from vcreport.diff.model import Changes
from vcreport.diff.snapshots.snapshot import BuildSnapshot
from vcreport.pipeline.demos import run_demos
from vcreport.results.model import Json


def compute_results(seed: int, overrides: list[str]) -> Json:
    """Return the part of results.json that depends on `seed`.

    The other settings are omitted, so that only the values determine the comparison.
    """
    results = run_demos(load_default_project(*overrides, f"seed={seed}"), EXECUTOR)
    claims = {claim_id: {**claim, "sentence": {}} for claim_id, claim in results.claims.items()}
    drawn = {demo: metadata.drawn for demo, metadata in results.metadata.items() if metadata.drawn}
    return {"config": {"seed": seed}, "demos": results.values, "claims": claims, "drawn": drawn}


def find_changes(old_results: Json, new_results: Json) -> Changes:
    return compare_builds(BuildSnapshot("old", old_results), BuildSnapshot("new", new_results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--change", default="uniform.noise=0.2", metavar="KEY=VALUE")
    arguments = parser.parse_args()

    false_alarm_count = flip_count = detection_count = value_count = 0
    for pair_index in range(arguments.pairs):
        old_seed, new_seed = 2 * pair_index, 2 * pair_index + 1
        baseline = compute_results(old_seed, arguments.set)
        seed_changes = find_changes(baseline, compute_results(new_seed, arguments.set))
        modified = compute_results(new_seed, [*arguments.set, arguments.change])
        setting_changes = find_changes(baseline, modified)
        false_alarm_count += seed_changes.exclude_noise().differs
        flip_count += bool(seed_changes.conclusions)
        detection_count += any(not value.noise for value in setting_changes.simulated)
        value_count = max(value_count, seed_changes.simulated_compared)

    print(f"{arguments.pairs} pairs of seeds, {value_count} simulated values compared in each")
    print(f"new seed, differs under --ignore-noise: {false_alarm_count}")
    print(f"new seed, a conclusion flipped by chance: {flip_count}")
    print(f"new seed and {arguments.change}, a value beyond noise: {detection_count}")


if __name__ == "__main__":
    main()
