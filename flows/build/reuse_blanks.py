"""A reloadable chip's blanks: its netlist and its routing, with noise in place of the model."""

import shutil
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from gatewood.flows.build.reuse_tables import Filler, with_noise, without_tables

BLANKS = "reuse.zip"
CIRCUIT, NETLIST, ROUTED = "circuit.txt", "netlist.json", "routed.txt"
"""The files in it. The first is the Verilog less its tables, to show that a model has the same."""


class Blanks:
    """The steps by which a work folder's files become blanks, and then the model's again."""

    def __init__(self, source: Path, netlist: Path, routed: Path, family: str) -> None:
        self._source, self._netlist, self._routed, self._family = source, netlist, routed, family
        self._real_source = source.with_suffix(".real")
        self.real_netlist = netlist.with_suffix(".filled")

    def before_synthesis(self) -> None:
        self._source.replace(self._real_source)
        self._source.write_text(with_noise(self._real_source.read_text()))

    def after_synthesis(self) -> None:
        self.real_netlist.write_text(self._filler().netlist(self._netlist.read_text()))

    def before_packing(self) -> None:
        routed = self._routed.read_text()
        circuit = without_tables(self._real_source.read_text())
        files = {CIRCUIT: circuit, NETLIST: self._netlist.read_text(), ROUTED: routed}
        with ZipFile(self._source.with_name(BLANKS), "w") as archive:
            for name, text in files.items():
                # A name alone would be stamped with the time.
                archive.writestr(ZipInfo(name), text, ZIP_DEFLATED)
        self._routed.write_text(self._filler().routed(routed))

    def after_packing(self) -> None:
        """Any sooner, make would synthesise again."""
        shutil.copyfile(self._real_source, self._source)
        shutil.copyfile(self.real_netlist, self._netlist)

    def _filler(self) -> Filler:
        return Filler(self._real_source.read_text(), self._family)
