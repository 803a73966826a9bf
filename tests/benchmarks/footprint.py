"""Peak memory measurement for the benchmarks."""

import resource
from pathlib import Path


def get_peak_megabytes():
    """Return this process's peak resident memory. On Linux, getrusage would include the parent's peak."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
