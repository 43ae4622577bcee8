"""Trees in postfix order against a stack machine."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gatewood.models.counters import postfix
from gatewood.models.forest import bitslice


def random_tree(rng, leaves, literals):
    if leaves == 1:
        return [int(rng.integers(2 * literals))]
    left = int(rng.integers(1, leaves))
    children = random_tree(rng, left, literals) + random_tree(rng, leaves - left, literals)
    return [*children, rng.choice([postfix.AND, postfix.OR])]


@given(st.integers(0, 2**32 - 1), st.integers(1, 40))
def test_a_tree_and_its_packed_gates_agree_with_a_stack_machine(seed, leaves):
    rng = np.random.default_rng(seed)
    planes = rng.integers(0, 2**64, (9, 4), np.uint64)
    tree = np.array(random_tree(rng, leaves, 9), np.int32)
    stack = []
    for node in tree:
        if node >= 0:
            stack.append(~planes[node // 2] if node % 2 else planes[node // 2])
        else:
            a, b = stack.pop(), stack.pop()
            stack.append(a & b if node == postfix.AND else a | b)
    gates = postfix.packed(tree, len(planes))
    assert (postfix.node_values(tree, planes)[-1] == stack[0]).all()
    assert (bitslice.run_gates(gates, planes)[-1] == stack[0]).all()
    assert len(gates) <= max(1, leaves // 2)


def test_a_run_of_one_gate_packs_with_no_waste():
    run = np.array(
        [0] + [node for leaf in range(1, 13) for node in (2 * leaf, postfix.AND)], np.int32
    )
    assert len(postfix.packed(run, 13)) == 4
