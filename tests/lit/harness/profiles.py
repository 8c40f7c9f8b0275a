"""What the tests of py-sample share."""

import json
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from harness.process import wait_until


def read_folded(path):
    """Returns (thread, frames from the outermost, samples) for each line."""
    rows = []
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        stack, samples = line.rsplit(" ", 1)
        thread, *frames = stack.split(";")
        rows.append((thread, frames, int(samples)))
    return rows


def find_summary(output):
    """Picks py-sample's JSON from among the debugger's own words about a stop."""
    [line] = [line for line in output.splitlines() if '{"schema"' in line]
    return json.loads(line[line.index('{"schema"') :])


def assert_busy_profile(summary, path):
    """Checks a run on targets/busy.py: the file holds every sample, and none is impossible."""
    rows = read_folded(path)
    assert sum(samples for _, _, samples in rows) == summary["samples"] > 0, summary
    assert any(frames[-1].startswith("hot (") for _, frames, _ in rows), rows
    for thread, frames, _ in rows:
        functions = [frame.split(" (")[0] for frame in frames]
        if thread == "idler":
            assert functions[-2:] in (["Thread.run", "park"], ["run", "park"]), frames
        else:
            assert (thread, functions[:2]) == ("MainThread", ["<module>", "main"]), frames
            assert "hot" not in functions or functions[2:] == ["work", "hot"], frames


def assert_runs_on(debugger, target):
    """Detaches from targets/busy.py, which can answer only if no stop was left pending."""
    debugger.detach()
    target.send("answer")
    assert target.receive() == {"alive": True}


def sample(session, options):
    """Returns a run's summary and its folded rows."""
    summary = find_summary(session.run(f"py-sample {options} --json -o p.folded"))
    rows = read_folded("p.folded")
    assert sum(samples for _, _, samples in rows) == summary["samples"], summary
    return summary, rows


def wait_for_ticks(pid):
    """Waits until the sampler has taken more ticks. While the target runs undisturbed, it is the
    only thread of its process that wakes often."""

    def wakings():
        counts = Counter()
        for status in Path(f"/proc/{pid}/task").glob("*/status"):
            with suppress(OSError):
                counts[status] = int(re.search(r"\nvoluntary\S+\s+(\d+)", status.read_text())[1])
        return counts

    before = wakings()
    wait_until(lambda: max((wakings() - before).values(), default=0) > 100)


def by_thread(rows):
    counts = Counter()
    for thread, _, samples in rows:
        counts[thread] += samples
    return counts


def samples_in(rows, function):
    """Counts the samples that have this function anywhere on the stack."""
    return sum(n for _, frames, n in rows if function in (f.split(" (")[0] for f in frames))
