"""From a forest to a program.

It first works out every comparison, and every gate that is needed more than once. Then it walks
the trees lazily: a test that settles a gate jumps past the gate's other operands.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gatewood.models.forest.golden import Forest
from gatewood.models.forest.literals import AtLeast, unread_bits
from gatewood.rtl.stored.formulas import FALSE, Formula, Formulas
from gatewood.rtl.stored.instructions import FIRST, INVERT, REACH, Instruction, Op, Sizes

MOST_DEPTH = 100
"""Gates that lie deeper in a tree are stored, which bounds the recursion."""
MOST_REPEATS = 3
"""Of a gate that is one test. Past this, storing it takes fewer words."""
OVERRUN = 2
"""The words past the last that the machine fetches."""
XOR, ALWAYS = 0b0110, 0b1111
WAIT = Instruction(Op.TEST, signals=(0, 0))


class Program(NamedTuple):
    instructions: list[Instruction]
    needs: Sizes


@lru_cache(maxsize=1)
def compile_forest(forest: Forest) -> Program:
    formulas, classes = Formulas(forest), len(forest.biases)
    trees = defaultdict(list)
    for signal, candidate, weight in forest.votes:
        trees[formulas.signals[signal]].append(Instruction(Op.VOTE, weight, candidate=candidate))
    trees.pop(FALSE, None)
    signals = _Signals(formulas, _stored_nodes(formulas, trees))
    code = _Backwards(formulas, signals)
    for candidate in reversed(range(classes)):
        op = Op.REPORT if code.instructions else Op.FINISH
        code.put(Instruction(op, candidate=candidate))
    for root, votes in trees.items():
        code.put_tree(root, votes)
    for instruction, written in reversed(signals.instructions):
        code.put(instruction, written)
    for candidate, bias in enumerate(forest.biases):
        code.put(Instruction(Op.SET, bias, candidate=candidate))

    reach = [abs(bias) for bias in forest.biases]
    for vote in forest.votes:
        reach[vote.candidate] += abs(vote.weight)
    needs = Sizes(
        instructions=len(code.instructions) + OVERRUN,
        input_bits=forest.input_bits,
        signals=signals.count - forest.input_bits,
        field_bits=max(width + width % 2 for width in formulas.widths),
        classes=forest.answer.classes,
        # Sums wrap on the way, and a lone total always ends within its answer.
        total_bits=1 + (max(reach).bit_length() if classes > 1 else forest.output_bits),
    )
    return Program(code.instructions[::-1], needs)


def _stored_nodes(formulas: Formulas, roots: Iterable[Formula]) -> list[int]:
    """Those that are read from the signals' memory. Whatever such a node reads is stored too."""
    nodes, uses = formulas.nodes, Counter(root // 2 for root in roots)
    depths, stored = Counter[int](), set()
    for index in reversed(range(1, len(nodes))):
        kind, operands = nodes[index]
        if not uses[index]:
            continue
        if kind not in ("and", "xor"):
            stored.add(index)
            continue
        parts = [operand // 2 for operand in operands]
        is_one_test = len(parts) == 2 and all(nodes[p].kind in ("bit", "at_least") for p in parts)
        if uses[index] > (MOST_REPEATS if is_one_test else 1) or depths[index] > MOST_DEPTH:
            stored.add(index)
        if index in stored or kind == "xor":
            stored.update(parts)
        uses.update(parts)
        for part in parts:
            depths[part] = max(depths[part], depths[index] + 1)
    return sorted(stored)


class _Signals:
    """The straight run of instructions that works out the stored nodes."""

    def __init__(self, formulas: Formulas, stored: list[int]) -> None:
        self.count = formulas.positions[-1]
        self.places: dict[int, int] = {}
        """The signal that holds each stored node."""
        self.instructions: list[tuple[Instruction, int | None]] = []
        """Each with the signal that it writes."""
        thresholds = defaultdict[int, dict[int, int]](dict)
        for index in stored:
            kind, operands = formulas.nodes[index]
            if kind == "bit":
                self.places[index] = operands[0]
            elif kind == "at_least":
                thresholds[operands[0]][index] = operands[1]
        for field, own in thresholds.items():
            self._compare(formulas, field, own)
        for index in stored:
            if index not in self.places:
                self.places[index] = self._gate(*formulas.nodes[index])

    def pair(self, kind: str, one: Formula, other: Formula) -> tuple[int, tuple[int, int]]:
        """The table and the signals of a gate of two stored formulas."""
        table = XOR if kind == "xor" else 1 << (3 ^ one % 2 ^ other % 2 << 1)
        return table, (self.places[one // 2], self.places[other // 2])

    def _write(self, instruction: Instruction) -> int:
        self.instructions.append((instruction, self.count))
        self.count += 1
        return self.count - 1

    def _compare(self, formulas: Formulas, field: int, thresholds: dict[int, int]) -> None:
        """The code has only the bits that matter. If they are odd, it has the lowest twice."""
        unread = min(unread_bits(AtLeast(field, each)) for each in thresholds.values())
        bits = [*range(formulas.positions[field] + unread, formulas.positions[field + 1])]
        spare = len(bits) % 2
        bits, flags = bits[:spare] + bits, FIRST | INVERT * bool(formulas.sign_bits[field])
        while bits:
            take = Instruction(Op.TAKE, table=flags, signals=tuple(bits[-2:]))
            self.instructions.append((take, None))
            bits, flags = bits[:-2], 0
        for index, threshold in thresholds.items():
            self.places[index] = self._write(Instruction(Op.COMPARE, threshold >> unread << spare))

    def _gate(self, kind: str, operands: tuple[Formula, ...]) -> int:
        table, signals = self.pair(kind, *operands[:2])
        place = self._write(Instruction(Op.STORE, table=table, signals=signals))
        for operand in operands[2:]:
            table, signals = 0b0010 if operand % 2 else 0b1000, (place, self.places[operand // 2])
            place = self._write(Instruction(Op.STORE, table=table, signals=signals))
        return place


class _Backwards:
    """Writes a program from its end, so that every jump's goal is known.

    A label is the number of instructions from that place to the end.
    """

    def __init__(self, formulas: Formulas, signals: _Signals) -> None:
        self._nodes, self._signals = formulas.nodes, signals
        self.instructions: list[Instruction] = []

    @property
    def _here(self) -> int:
        return len(self.instructions)

    def put(self, instruction: Instruction, written: int | None = None) -> None:
        """What one instruction writes, the very next cannot read yet."""
        for following in self.instructions[-1:]:
            same_class = instruction.candidate == following.candidate is not None
            if same_class or written in following.signals:
                self.instructions.append(WAIT)
        self.instructions.append(instruction)

    def put_tree(self, root: Formula, votes: Sequence[Instruction]) -> None:
        end = self._here
        for vote in votes:
            self.put(vote)
        self._branch_on_all([root], self._here, end)

    def _branch_on_all(self, operands: Sequence[Formula], yes: int, no: int) -> None:
        """Stored operands go first and in pairs, since they may settle the gate soonest."""
        operands = list(self._opened(operands))
        stored = [each for each in operands if each // 2 in self._signals.places]
        for operand in operands:
            if operand // 2 not in self._signals.places:
                kind, parts = self._nodes[operand // 2]
                goals = (no, yes) if operand % 2 else (yes, no)
                if kind == "xor":
                    self._branch(*self._signals.pair(kind, *parts), *goals)
                else:
                    self._branch_on_all(parts, *goals)
                yes = self._here
        for first in reversed(range(0, len(stored), 2)):
            pair = stored[first : first + 2]
            self._branch(*self._signals.pair("and", pair[0], pair[-1]), yes, no)
            yes = self._here

    def _opened(self, operands: Sequence[Formula]) -> Iterator[Formula]:
        for operand in operands:
            kind, parts = self._nodes[operand // 2]
            if kind == "and" and operand % 2 == 0 and operand // 2 not in self._signals.places:
                yield from self._opened(parts)
            else:
                yield operand

    def _branch(self, table: int, signals: tuple[int, int], yes: int, no: int) -> None:
        """One of the two labels is always the next instruction's."""
        table, goal = (table ^ ALWAYS, no) if yes == self._here else (table, yes)
        if self._here + 1 - goal > REACH:
            table, far, goal = table ^ ALWAYS, goal, self._here
            self.put(Instruction(Op.JUMP, self._here + 1 - far))
        self.put(Instruction(Op.TEST, self._here + 1 - goal, table, signals))
