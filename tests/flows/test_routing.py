import logging

import pytest

from gatewood.flows.build.routing import FIRST_JUDGED_PASS, RouterWatch, StalledError, StuckError


def follow(overused_in_each_pass, *patience):
    watch = RouterWatch(*patience)
    for number, overused in enumerate(overused_in_each_pass, 1):
        watch(f"Info:     iter={number} wires=40000 overused={overused} overuse=9 archfail=NA")


def test_a_router_that_converges_is_left_to_finish_and_its_progress_is_shown(caplog):
    with caplog.at_level(logging.INFO, "gatewood"):
        follow(int(6000 / number**1.5) for number in range(1, 400))
    assert "pass 10. Overused wires: 189." in caplog.text


def test_a_router_that_levels_off_is_stopped_early():
    with pytest.raises(StalledError, match=f"after {FIRST_JUDGED_PASS} passes.* still 500"):
        follow(300 + 6000 // number for number in range(1, 400))


def test_a_router_that_is_left_with_one_wire_is_stopped():
    with pytest.raises(StalledError, match=r"still 1$"):
        follow([1] * 2000)


def test_a_router_that_gains_nothing_on_its_last_wires_is_stuck():
    follow((max(0, 9 - number // 40) for number in range(361)), 50)
    with pytest.raises(StuckError, match="after 53 passes"):
        follow([100, 20, *[2] * 500], 50)
