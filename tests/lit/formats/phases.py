# One run writes several files, and their readers show its samples, with the phases in order.
# NEEDS: profile-readers
from collections import Counter
from itertools import groupby

from harness.profiles import sample, samples_in
from harness.readers import read_gecko, read_pprof, read_speedscope
from harness.session import Session
from harness.target import Target

RUNS = {"cpu": "--mode cpu --nonblocking", "wall": "--blocking --rate 100"}
PHASES = ("first", "second")


def phase(seen):
    return next((frame[0] for frame in seen["frames"] if frame[0] in PHASES), None)


def as_folded(frames):
    return tuple(f"{name} ({file}:{line})" for name, file, line, *_ in frames)


results = []
with Target("phases.py") as target, Session() as session:
    session.attach(target)
    session.break_at("getppid")
    session.resume()
    for mode, options in RUNS.items():
        files = f"-o {mode}.speedscope.json -o {mode}.gecko.json -o {mode}.pprof"
        results.append(sample(session, f"--until-stop {options} {files}"))

for mode, (summary, rows), speedscope, gecko in zip(
    RUNS,
    results,
    read_speedscope(*(f"{mode}.speedscope.json" for mode in RUNS)),
    read_gecko(*(f"{mode}.gecko.json" for mode in RUNS)),
):
    assert (summary["ended_by"], summary["notes"]) == ("breakpoint", []), summary
    folded = Counter({tuple(frames): samples for _, frames, samples in rows})
    tick = round(gecko["interval"] * 1e6)
    for document in (speedscope, gecko):
        assert document["title"].startswith("CPython 3.") and f"{mode} mode" in document["title"]
        [thread] = document["threads"]
        assert thread["name"] == "MainThread"
        order = [name for name, _ in groupby(filter(None, map(phase, thread["samples"])))]
        assert order == list(PHASES), order
        counts = Counter()
        for seen in thread["samples"]:
            if seen["frames"]:
                counts[as_folded(seen["frames"])] += seen.get("weight", tick) / tick
        assert counts == folded, (counts, folded)

        if mode == "cpu":  # the sleep is a blank between the phases
            marks = [phase(seen) if seen["frames"] else "blank" for seen in thread["samples"]]
            last_of_first = max(index for index, mark in enumerate(marks) if mark == "first")
            assert "blank" in marks[last_of_first : marks.index("second")], marks

    if mode == "wall":  # the axis leaves out the time for which the sampler held the target
        end = gecko["threads"][0]["samples"][-1]["time"] / 1e3
        shortfall = summary["seconds"] - summary["paused_seconds"] - end
        has_every_tick = summary["samples"] == summary["ticks"]
        assert abs(shortfall) < 1e-5 if has_every_tick else shortfall > -1e-5, (end, summary)

    pprof = read_pprof(f"{mode}.pprof")
    assert pprof["types"] == ["samples/count", f"{mode}/nanoseconds"]
    [thread] = pprof["threads"]
    for name in PHASES:
        values = [
            seen["values"]
            for seen in thread["samples"]
            if any(text.startswith(f"{name} ") for text, _ in seen["frames"])
        ]
        samples = samples_in(rows, name)
        assert list(map(sum, zip(*values))) == [samples, samples * tick], values
