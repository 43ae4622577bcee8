"""Show the tools that Gatewood uses, and their versions."""

from argparse import ArgumentParser, Namespace

SIMULATORS = ("icarus", "verilator")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fetch",
        nargs="?",
        const="all",
        choices=["all", *SIMULATORS],
        help="first fetch the simulators that are missing, or the one named",
    )


def run(args: Namespace) -> None:
    import shutil
    from importlib.metadata import version as package_version

    from gatewood.flows.sim.simulators import NoBuildError, ensure_simulator, find_simulator
    from gatewood.flows.tools import INSTALL, version
    from gatewood.models.progress import log

    def show(tool: str, description: str) -> None:
        print(f"{tool:<15} {description}", flush=True)

    for name in SIMULATORS:
        if args.fetch in ("all", name):
            try:
                ensure_simulator(name)
            except NoBuildError as error:
                if args.fetch == name:
                    raise
                log.warning("%s", error)

    for package in ("gatewood", "myhdl", "cocotb", "edalize"):
        show(package, package_version(package))
    for tool in ("yosys", "nextpnr-ice40", "nextpnr-ecp5"):
        native = shutil.which(tool)
        other = f"; --native takes {version(tool, native=True)} from {native}" if native else ""
        show(tool, f"{version(tool)} (YoWASP){other}")
    for name in SIMULATORS:
        if simulator := find_simulator(name):
            show(name, f"{simulator.version()} ({simulator.home or 'on PATH'})")
        else:
            show(name, "missing; fetched when first needed, or now with --fetch")
    for program, remedy in INSTALL.items():
        show(program, shutil.which(program) or f"missing; {remedy}")
