"""Answer with the paper's networks, in LiteRT."""

from collections.abc import Mapping

from rigd.models.fingerprinting.description import ESTIMATORS, NETWORKS, RELEASED, parsed
from rigd.models.fingerprinting.two_stream import TwoStream
from rigd.models.networks.record import RECORD_FILE, Record

# SC-AFN's layers after the pretrained ones, which `coarse` has run already for the view matcher.
HEAD_FILE = "sc_afn_head.tflite"


class Networks(TwoStream):
    """LC-DNN, SC-AFN and MI-FRM. A model of format 1 has rigd's own estimators in their place."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        released = files.keys().isdisjoint({RECORD_FILE, ESTIMATORS.description_file})
        self.record = None if released else parsed(Record, files, RECORD_FILE)
        super().__init__(files, NETWORKS if self.record else RELEASED)
