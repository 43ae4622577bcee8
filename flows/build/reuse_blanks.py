"""A reloadable chip's blanks: its netlist and its routing, with noise in place of the model."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from gatewood.flows.build.reuse_tables import Filler, with_noise, without_tables

BLANKS = "reuse.zip"
_CIRCUIT = "circuit.sha256"
"""Of all the sources less their tables. Only a model that gives the same can use the blanks."""


@dataclass(frozen=True)
class Blanks:
    """The steps by which the files of a work folder become blanks, and then the model's again."""

    sources: Sequence[Path]
    """With the constraints. The first has the tables."""
    netlist: Path
    routed: Path
    family: str

    @property
    def real_netlist(self) -> Path:
        return self.netlist.with_suffix(".real")

    @property
    def _real_source(self) -> Path:
        return self.sources[0].with_suffix(".real")

    def before_synthesis(self) -> None:
        self.sources[0].replace(self._real_source)
        self.sources[0].write_text(with_noise(self._real_source.read_text()))

    def after_synthesis(self) -> None:
        self.real_netlist.write_text(self._filler().netlist(self.netlist.read_text()))

    def before_packing(self) -> None:
        files = {file.name: file.read_bytes() for file in (self.netlist, self.routed)}
        with ZipFile(self.netlist.with_name(BLANKS), "w") as archive:
            for name, content in (files | {_CIRCUIT: self._circuit(self._real_source)}).items():
                # A name alone would be stamped with the time.
                archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
        self.routed.write_text(self._filler().routed(self.routed.read_text()))

    def after_packing(self) -> None:
        """Any sooner, make would synthesise again."""
        shutil.copyfile(self._real_source, self.sources[0])
        shutil.copyfile(self.real_netlist, self.netlist)

    def refill(self, earlier: Path) -> bool:
        """In place of all those steps, fill an earlier build's blanks, if it has this circuit."""
        with ZipFile(earlier) as archive:
            if archive.read(_CIRCUIT) != self._circuit(self.sources[0]):
                return False
            filler = Filler(self.sources[0].read_text(), self.family)
            for file, fill in (self.netlist, filler.netlist), (self.routed, filler.routed):
                file.write_text(fill(archive.read(file.name).decode()))
        return True

    def _circuit(self, source: Path) -> bytes:
        others = b"".join(file.read_bytes() for file in self.sources[1:])
        return sha256(without_tables(source.read_text()).encode() + others).hexdigest().encode()

    def _filler(self) -> Filler:
        return Filler(self._real_source.read_text(), self.family)
