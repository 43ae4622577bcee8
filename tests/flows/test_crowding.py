import json
from itertools import count

from gatewood.flows.build.crowding import MOST_SIGNALS, thin_crowded_tiles


def cell(place, inputs, register="0", carry_out=()):
    connections = {f"I{pin}": [net] for pin, net in enumerate(inputs)} | {"COUT": [*carry_out]}
    return {
        "attributes": {"NEXTPNR_BEL": place},
        "parameters": {"DFF_ENABLE": register, "CARRY_ENABLE": str(len(carry_out))},
        "connections": connections,
    }


def thinned(folder, cells):
    file = folder / "placed.json"
    file.write_text(json.dumps({"modules": {"top": {"cells": dict(enumerate(cells))}}}))
    thin_crowded_tiles(file)
    cells = json.loads(file.read_bytes())["modules"]["top"]["cells"].values()
    return [each["attributes"]["BEL"] for each in cells]


def test_plain_luts_leave_a_crowded_tile_for_free_slots_of_the_nearest(tmp_path):
    nets = zip(*[count(10)] * 4, strict=False)
    cells = [
        cell("X1/Y1/lc0", next(nets), carry_out=[5]),
        cell("X1/Y1/lc1", [*next(nets)[:3], 5]),
        cell("X1/Y1/lc2", next(nets), register="1"),
        *(cell(f"X1/Y1/lc{slot}", next(nets)) for slot in range(3, 8)),
        cell("X2/Y1/lc7", next(nets)),
        cell("X9/Y1/lc7", next(nets)),
    ]
    places = thinned(tmp_path, cells)
    assert places[:3] == ["X1/Y1/lc0", "X1/Y1/lc1", "X1/Y1/lc2"]
    assert len(set(places)) == len(cells)
    tiles = [place[:2] for place in places]
    assert (tiles.count("X1"), tiles.count("X9")) == (MOST_SIGNALS // 4, 1)


def test_luts_that_share_their_inputs_stay(tmp_path):
    places = [*(f"X1/Y1/lc{slot}" for slot in range(8)), "X2/Y1/lc0"]
    assert thinned(tmp_path, [cell(place, range(4)) for place in places]) == places
