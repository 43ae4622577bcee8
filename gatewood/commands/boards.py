"""List the boards, with their capacity and wiring notes."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "boards", metavar="BOARD", nargs="*", help="names or board files (default: all built in)"
    )


def run(args: Namespace) -> None:
    from gatewood.boards.board import board_names, load_board
    from gatewood.boards.devices import DEVICES
    from gatewood.flows.size import core_budget

    boards = [load_board(name) for name in args.boards or board_names()]
    row = "{:<16} {:<13} {:>6} {:>10} {:>10} {:>4} {:>4}  {}".format
    print(row("Board", "Chip", "LUTs", "For a core", "Block RAMs", "DSPs", "MHz", "Loads into"))
    for board in boards:
        print(
            row(
                board.name,
                DEVICES[board.device].part,
                board.luts,
                core_budget(board, input_bits=64),
                board.block_rams,
                board.dsps,
                f"{board.clock_hz / 1e6:g}",
                "SRAM" if board.load_arguments else "flash" if board.flash_arguments else "-",
            )
        )
    print("\n'For a core' is what `train --board` allows a model that reads 64 bits.")

    # Boards that differ only in their chip share their notes.
    notes: dict[tuple[str, ...], list[str]] = {}
    for board in boards:
        serial = f"serial in on {board.rx_pin}, out on {board.tx_pin}, at {board.baud:,} baud"
        clock = "Internal clock" if board.internal_oscillator else f"Clock on pin {board.clock_pin}"
        wiring = f"{clock}, {serial if board.rx_pin else 'no serial pins'}."
        headers = [
            f"{name}: {', '.join(f'{label} is pin {pin}' for label, pin in pins.items())}."
            for name, pins in board.headers.items()
        ]
        lines = tuple(filter(None, [wiring, *headers, board.programming_hint, *board.notes]))
        notes.setdefault(lines, []).append(board.name)
    for lines, names in notes.items():
        print("", ", ".join(names), *(f"  {line}" for line in lines), sep="\n")
