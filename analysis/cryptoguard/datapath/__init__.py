"""A reference model of the engines' hardware, independent of the simulator's C++.

The simulator computes a hash in software and charges its latency from a formula. This package
clocks registers instead, so that both the hash and the formula have something to be checked
against:

    >>> h, data = bytes(range(16)), bytes(16 * 16)
    >>> run(LaneArray(h, data, kermani_algorithm_1, lanes=8, multiplier=Karatsuba(4))).cycles
    5

Papers are cited by first author: Mozaffari-Kermani and Reyhani-Masoleh, IEEE Trans. Computers
61(8), 2012; Abdellatif et al., Microprocessors and Microsystems 38(6), 2014; Zhang et al.,
Micromachines 12(5):560, 2021.
"""

from .clock import Datapath, Outcome, run
from .fixed_operand import FixedOperandArray
from .hybrid import HybridMultiplier
from .karatsuba import Karatsuba
from .lanes import LaneArray
from .sbox import composite_sbox
from .schedules import kermani_algorithm_1, satoh_parallel, sequential, zhang_eq_8
from .squarer import squarer

__all__ = [
    "Datapath",
    "FixedOperandArray",
    "HybridMultiplier",
    "Karatsuba",
    "LaneArray",
    "Outcome",
    "composite_sbox",
    "kermani_algorithm_1",
    "run",
    "satoh_parallel",
    "sequential",
    "squarer",
    "zhang_eq_8",
]
