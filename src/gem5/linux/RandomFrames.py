from m5.params import Param
from m5.proxy import Parent
from m5.SimObject import SimObject


class RandomFrames(SimObject):
    """Gives each page of an emulated process a frame anywhere in memory."""

    type = "RandomFrames"
    cxx_header = "gem5/linux/random_frames.hh"
    cxx_class = "gem5::RandomFrames"

    system = Param.System(Parent.any, "Its first range of memory holds the frames")
    seed = Param.UInt64(0, "Another seed gives each page another frame")
