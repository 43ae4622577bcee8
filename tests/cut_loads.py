"""A cocotb test, beside the pin bench's own, of CUT_LOADS loads that are cut short or damaged.

They are of the model files in the folder LOADED_MODELS, in turn.
"""

import os
import random
from collections import Counter
from functools import partial
from itertools import cycle
from pathlib import Path

import cocotb
import numpy as np
from cocotb.task import bridge
from line_faults import DAMAGE, Fault

from gatewood.boards import protocol
from gatewood.cocotb_tests.job import report
from gatewood.cocotb_tests.pin_bench import Host
from gatewood.models.encoding.words import random_words
from gatewood.models.modelfile import fingerprint, load_model
from gatewood.rtl.link.loading import load_bytes, plan_load


@cocotb.test()
async def cut_loads(dut):
    host, rng = await Host.start(dut), random.Random(cocotb.RANDOM_SEED)
    session, outcomes = host.session, Counter()
    described = await bridge(session.describe)()
    files = sorted(Path(os.environ["LOADED_MODELS"]).glob("*.model"))
    cores = [plan_load(load_model(file), described) for file in files]
    by_hash = {protocol.short_hash(fingerprint(core.model)): core.model for core in cores}
    for index, core in zip(range(int(os.environ["CUT_LOADS"])), cycle(cores)):
        request = protocol.frame(load_bytes(core), protocol.LOAD)
        # Some of the cuts fall among the first and last few bytes.
        place = rng.choice([rng.randrange(len(request))] * 4 + [rng.randrange(-8, 8)])
        harm = partial(rng.choice([*DAMAGE.values()]), rng=rng)
        damaged = Fault(place % len(request), harm)(request)
        await exchange(host, damaged if index % 3 == 2 else request[:place])

        held = by_hash.get((await answers_to_a_word(host, by_hash, index)).model)
        outcomes["none" if held is None else "new" if held is core.model else "old"] += 1
        described = await bridge(session.describe)()
        model = core.model
        await bridge(session.load)(fingerprint(model), partial(load_bytes, core), described)
        session.expect(fingerprint(model), model.input_bits, model.output_bits)
        inputs = random_words(3, model.input_bits, np.random.default_rng(index))
        answers = await bridge(session.evaluate)(inputs)
        assert np.array_equal(answers, model.evaluate(inputs)), "a wrong answer after a load"
    assert not session.resent, "a load failed on a sound line"
    report({"held": outcomes})


async def exchange(host, content):
    pins = host.pins
    pins.send(content)
    while not pins.idle():
        await pins.wait(pins.latency)
    await pins.wait((host.session.identity.gap + 2) * pins.byte_time)
    reply = more = pins.take()
    # Damage to a mark makes a load ask for the description, which takes longer.
    while more:
        await pins.wait(pins.latency)
        reply += (more := pins.take())
    return reply


async def answers_to_a_word(host, by_hash, seed):
    """Asks with no regard for what the board holds, and gives the identity in the reply."""
    identity = host.session.identity
    width = max(model.input_bits for model in by_hash.values())
    word = random_words(1, width, np.random.default_rng(seed))
    body = protocol.pack_words(word, width, identity) + b"0"
    reply = await exchange(host, protocol.frame(body))
    answer, trailer = reply[: -identity.trailer_bytes], reply[-identity.trailer_bytes :]
    said = protocol.Trailer.unpack(trailer)
    assert said.vouches_for(body, reply), "the board does not reply after a broken load"
    if said.identity.model == protocol.NO_MODEL:
        assert not answer, "a half-loaded board gave an answer"
    else:
        expected = by_hash[said.identity.model].evaluate(word).tobytes()
        assert answer == expected.ljust(identity.answer, b"\0"), "a wrong answer after a cut"
    return said.identity
