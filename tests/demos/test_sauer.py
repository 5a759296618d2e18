"""Test the `sauer` demo."""

from support import run_demo


def test_square_is_split_at_every_coordinate():
    splits = run_demo("sauer")["values"]["splits"]
    assert list(splits) == ["1", "2", "3", "4"]
    assert splits["4"]["I"]["members"] == ["000", "001", "011", "100", "110", "111"]
    actual = [(part["size"], part["dimension"], part["bound"]) for part in splits["4"].values()]
    assert actual == [(7, 2, 8), (7, 2, 8), (8, 3, 8), (6, 2, 7)]


def test_zero_dimensional_family_has_empty_intersection():
    split = run_demo("sauer", "sauer={class='constant', points=[7], delete=1}")["values"]["splits"][
        "1"
    ]
    assert (split["U"]["members"], split["U"]["dimension"]) == ([""], 0)
    assert (split["I"]["members"], split["I"]["dimension"], split["I"]["bound"]) == ([], -1, 0)


def test_large_family_stores_only_sizes_of_one_split():
    override = f"sauer={{class='interval', points={list(range(30))}}}"
    splits = run_demo("sauer", override)["values"]["splits"]
    assert list(splits) == ["4"]
    assert (splits["4"]["I"]["size"], splits["4"]["I"]["members"]) == (30, None)
