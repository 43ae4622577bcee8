"""Easing an iCE40 placement for the router, above all by thinning its crowded tiles.

A tile's eight cells take their inputs from 32 local tracks, each of which only some wires reach.
nextpnr's placer lets a tile need all 32, and with eight unrelated LUTs, as in a forest, its router
then searches for hundreds of passes or for ever.
"""

import json
import re
from collections import defaultdict
from itertools import chain, product
from math import dist
from pathlib import Path
from typing import Any

Cell = dict[str, Any]
Tile = tuple[int, int]

MOST_SIGNALS = 20
"""That a tile is left with, if it has a cell that can move and there is room elsewhere."""
TILE_CELLS = 8
TILE_INPUTS = 29
"""nextpnr allows a tile 32 pins, among which may be a clock, an enable and a reset."""


def thin_crowded_tiles(placement: Path) -> None:
    """Rewrite a design that nextpnr has placed, with some LUTs moved to the nearest quiet tile."""
    design = json.loads(placement.read_bytes())
    [module] = design["modules"].values()
    tiles = _tiles(module, "NEXTPNR_BEL")
    carries = {
        net for cell in module["cells"].values() for net in cell["connections"].get("COUT", [])
    }
    # Logic tiles form whole columns of one height, so this finds empty ones too.
    for tile in product({x for x, _ in tiles}, {y for _, y in tiles}):
        tiles.setdefault(tile, {})
    for tile in sorted(tiles, key=lambda tile: (-_signals(*tiles[tile].values()), tile)):
        while _signals(*tiles[tile].values()) > MOST_SIGNALS and _move_one(tiles, tile, carries):
            pass
    # nextpnr 0.11.1 forgets which cells carry if it loads them as placed, and then swaps their
    # inputs. So each is given to its placer as a constraint.
    for cell in module["cells"].values():
        cell["attributes"]["BEL"] = cell["attributes"].pop("NEXTPNR_BEL")
    placement.write_text(json.dumps(design))


def block_spare_cells(placement: Path) -> None:
    """Rewrite a thinned design, with an idle cell in each empty slot of a tile that is in use.

    The router may pass a signal through an empty cell. It stops searching as soon as its two ends
    meet, whatever the cost, so two signals can choose one such cell in every pass.
    """
    design = json.loads(placement.read_bytes())
    [module] = design["modules"].values()
    for (x, y), cells in _tiles(module, "BEL").items():
        model = next(iter(cells.values()))
        for slot in sorted(set(range(TILE_CELLS)) - cells.keys()):
            place = f"X{x}/Y{y}/lc{slot}"
            module["cells"][f"idle {place}"] = model | {
                "attributes": {"BEL": place},
                "parameters": {"LUT_INIT": "0" * 16},
                "connections": {pin: [] for pin in model["connections"]},
            }
    placement.write_text(json.dumps(design))


def _tiles(module: dict[str, Any], attribute: str) -> dict[Tile, dict[int, Cell]]:
    tiles: dict[Tile, dict[int, Cell]] = defaultdict(dict)
    for cell in module["cells"].values():
        if place := re.fullmatch(r"X(\d+)/Y(\d+)/lc(\d)", cell["attributes"][attribute]):
            tiles[int(place[1]), int(place[2])][int(place[3])] = cell
    return tiles


def _inputs(*cells: Cell) -> list[int]:
    return [net for cell in cells for pin in range(4) for net in cell["connections"][f"I{pin}"]]


def _signals(*cells: Cell) -> int:
    return len(set(_inputs(*cells)))


def _fit(*cells: Cell) -> bool:
    is_legal = len(cells) <= TILE_CELLS and len(_inputs(*cells)) <= TILE_INPUTS
    return is_legal and _signals(*cells) <= MOST_SIGNALS


def _move_one(tiles: dict[Tile, dict[int, Cell]], source: Tile, carries: set[int]) -> bool:
    cells = tiles[source]
    plain = [slot for slot, cell in cells.items() if _is_plain(cell, carries)]
    if not plain:
        return False
    slot = min(plain, key=lambda slot: _signals(*(cells[s] for s in cells if s != slot)))
    quiet = [tile for tile, others in tiles.items() if _fit(cells[slot], *others.values())]
    if not quiet:
        return False
    x, y = min(quiet, key=lambda tile: (dist(tile, source), tile))
    free = max(set(range(TILE_CELLS)) - tiles[x, y].keys())
    tiles[x, y][free] = cell = cells.pop(slot)
    cell["attributes"]["NEXTPNR_BEL"] = f"X{x}/Y{y}/lc{free}"
    return True


def _is_plain(cell: Cell, carries: set[int]) -> bool:
    """A register must keep to its tile's controls, and a LUT on a carry chain to the chain."""
    modes = cell["parameters"]["DFF_ENABLE"] + cell["parameters"]["CARRY_ENABLE"]
    return "1" not in modes and carries.isdisjoint(chain(*cell["connections"].values()))
