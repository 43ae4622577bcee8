"""Where release 0.2.0's example imports `HopfieldMemory` from."""

from gatewood.kinds.hopfield.estimator import HopfieldMemory as HopfieldMemory
