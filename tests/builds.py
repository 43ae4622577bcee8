"""Builds that several tests read. Each is made once, and no test may change it."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from random_models import random_forest

from gatewood.boards.board import load_board
from gatewood.flows.bitstream import build_bitstream
from gatewood.rtl.core import CoreOptions


@cache
def forest_build(board):
    folder = Path(tempfile.mkdtemp(prefix="gatewood test "))
    atexit.register(shutil.rmtree, folder)
    build_bitstream(random_forest(1), CoreOptions(board=load_board(board)), folder)
    return folder
