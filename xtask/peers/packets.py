"""nfstream as a maker of flows from a capture file, with no dissection and no statistics."""

import nfstream
from common import THREADS, Reply, fastest


def flows(path: str) -> Reply:
    def count(meters: int) -> list[int]:
        streamer = nfstream.NFStreamer(
            source=path, n_dissections=0, statistical_analysis=False, n_meters=meters
        )
        packets = [flow.bidirectional_packets for flow in streamer]
        return [len(packets), sum(packets)]

    # Each meter is a process that reads the whole file, so one may beat several.
    seconds, values = min(fastest(lambda: count(1)), fastest(lambda: count(THREADS)))
    return {"seconds": seconds, "values": values}
