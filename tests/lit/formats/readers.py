"""speedscope, the Firefox Profiler and pprof see what a profile holds. No debugger is needed."""

# DEBUGGERS: gdb
# NEEDS: profile-readers
import random
import re
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path
from unittest import mock

from harness import matrix
from harness.readers import pprof, read_gecko, read_pprof, read_speedscope

sys.path.insert(0, str(matrix.prefix() / "share/pyunwind"))

from pyunwind.errors import CommandError
from pyunwind.formats import FORMATS, gecko, speedscope
from pyunwind.model import Location
from pyunwind.profiles.profile_data import NO_PARENT, Profile, ProfileThread
from pyunwind.text import escape

MS = 1_000_000
CATEGORIES = {"python": "Python", "native": "Native", "gc": "GC", "task": "Task"}
MAIN = Location("<module>", "app.py", 1)
WORK = Location("_RLock.work", "lib/work.py", 5)  # starts like a mangled Rust name
NATIVE = Location("std::map<int, int>::at(int const&)", "libstdc++.so.6", None, "native")
KINDS = [
    MAIN,
    WORK,
    WORK._replace(line=9),
    WORK._replace(line=None),
    WORK._replace(file="other.py"),
    NATIVE,
    Location("??", "", None, "native"),
    Location("??", "libc.so.6", None, "native"),
    Location("<GC>", "", None, "gc"),
    Location("<task fetch>", "", None, "task"),
]
PIECES = [
    *("</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "&amp;", "${x}", "%s"),
    *(
        '"',
        "'",
        "\\",
        "/",
        "\n",
        "\r",
        "\0",
        "\x1b[2J",
        "\u2028",
        "\u202e",
        "\ud800",
        "\udcff",
        "é😀",
    ),
    # What the Firefox Profiler looks for in a frame's label:
    *(" (in ", "in ", " (", "(", ")", " ", ":", "7", ":7", "[0]", " -> ", " + 3", "0x", "x"),
]


class Timeline:
    def __init__(self, runs):
        self._runs = runs

    def runs(self, thread):
        return iter(self._runs[thread])


def thread(tid, name, interpreter=0):
    return ProfileThread(tid, interpreter, name, tid == 1)


def build(*threads):
    """Each thread comes with its steps: a stack and its ticks, or None and the ticks of a gap."""
    locations, nodes, counts, runs = {}, {}, Counter(), []
    for index, (_, steps) in enumerate(threads):
        runs.append([])
        now = 0
        for stack, ticks in steps:
            if stack is not None:
                node = NO_PARENT
                for place in stack:
                    key = node, locations.setdefault(place, len(locations))
                    node = nodes.setdefault(key, len(nodes))
                counts[index, node] += ticks
                runs[index].append((node, ticks, now, now + (ticks - 1) * 2 * MS))
            now += ticks * 2 * MS
    counts = [(*key, samples) for key, samples in counts.items()]
    people = [each for each, _ in threads]
    return Profile(
        list(locations), list(nodes), people, counts, 0.002, "3.15.1", "cpu", Timeline(runs)
    )


def random_profile(rng, names, locations):
    def step():
        if rng.random() < 0.2:
            return None, rng.randrange(10, 500)
        return rng.choices(locations, k=rng.randrange(7)), rng.randrange(1, 4)

    steps = [[([MAIN], 1), *(step() for _ in range(len(locations) + 40))] for _ in names]
    return build(*((thread(tid, name), steps[tid - 1]) for tid, name in enumerate(names, 1)))


def odd_profile(rng):
    def text():
        return "".join(rng.choices(PIECES, k=rng.randrange(1, 5)))

    locations = []
    for _ in range(500):
        locations += [
            Location(text(), text(), 3),
            Location(f"{text()}_c", text(), None, "native"),
            Location(text(), "", None, "task"),
        ]
    return random_profile(rng, ["".join(PIECES[:8]), "".join(PIECES[8:])], locations)


def ticks_of(profile, index):
    """The stack of each sample, in order, with its time in milliseconds."""
    if profile.timeline:
        runs = profile.timeline.runs(index)
        nodes = [(node, first / MS + 2 * n) for node, count, first, _ in runs for n in range(count)]
    else:
        ordered = [node for who, node, n in profile.counts if who == index for _ in range(n)]
        nodes = [(node, time) for time, node in enumerate(ordered)]
    return [([profile.locations[i] for i in profile.stack(n)][::-1], time) for n, time in nodes]


def spelled(stack):
    return [[escape(place.function), escape(place.file), place.line] for place in stack]


def check_speedscope(profile, document):
    tick, per_ms = (2 * MS, MS) if profile.interval else (1, 1)
    for index, seen in enumerate(document["threads"]):
        expected = [(spelled(stack), time) for stack, time in ticks_of(profile, index) if stack]
        assert seen["unit"] == ("nanoseconds" if profile.interval else "none")
        assert seen["total"] == len(expected) * tick
        assert expected == [
            (sample["frames"], (sample["time"] + offset) / per_ms)
            for sample in seen["samples"]
            for offset in range(0, sample["weight"], tick)
            if sample["frames"]
        ]


def unfenced(text):
    """Undoes the escapes of printable characters, which a reader would take for syntax."""
    return re.sub(r"\\x([2-5][0-9a-f])", lambda code: chr(int(code[1], 16)), text)


def check_gecko(profile, document):
    assert document["interval"] == (2 if profile.interval else 1)
    functions = set()
    for index, seen in enumerate(document["threads"]):
        expected = [(stack, time) for stack, time in ticks_of(profile, index) if stack]
        samples = [sample for sample in seen["samples"] if sample["frames"]]
        assert seen["total"] == len(expected)
        assert [sample["time"] for sample in samples] == [time for _, time in expected]
        for sample, (stack, _) in zip(samples, expected):
            frames = [[*map(unfenced, f[:2]), f[2]] for f in sample["frames"]]
            assert frames == spelled(stack), (sample["frames"], stack)
            for place, (*_, category, function) in zip(stack, sample["frames"]):
                assert category == CATEGORIES[place.kind]
                functions.add(((place.function, place.file, place.kind), function))
        # No stack is stretched over a gap, from either side.
        for before, after in zip(seen["samples"], seen["samples"][1:]):
            longest = document["interval"] if before["frames"] or after["frames"] else 1e9
            assert 0 < after["time"] - before["time"] <= longest, (before, after)
    assert len(functions) == len(dict(functions)), "the lines of a function make one function"


def check_pprof(profile, document):
    timed = profile.interval is not None
    assert document["types"] == ["samples/count", "cpu/nanoseconds"][: 1 + timed]
    for index, seen in enumerate(document["threads"]):
        expected = Counter(
            tuple((f"{function} {file}", line) for function, file, line in spelled(stack))
            for stack, _ in ticks_of(profile, index)
        )
        assert {
            tuple((unfenced(text), line) for text, line in sample["frames"]): sample["values"]
            for sample in seen["samples"]
        } == {stack: [count, count * 2 * MS][: 1 + timed] for stack, count in expected.items()}


def notes(profile):
    return {name: FORMATS[name].notes(profile) for name in ("speedscope", "gecko", "pprof")}


rng = random.Random(6)
plain = random_profile(rng, ["MainThread", None, "worker"], KINDS)
once = [([MAIN], 1)]
profiles = {
    "plain": plain,
    "odd": odd_profile(rng),
    "unordered": plain._replace(timeline=None, interval=None, python_version=None, mode=None),
    "namesakes": build(
        *((each, once) for each in (thread(2, "w"), thread(3, "w"), thread(3, "w", 1))),
        *((each, once) for each in (thread(4, "again"), thread(4, "again"), thread(1, "main"))),
        (thread(5, "never sampled"), []),
        (thread(6, "GeckoMain"), once),
    ),
    # As in a tachyon file, where a thread that wakes now and then in one place makes one run.
    "sparse": build((thread(1, "main"), [([MAIN], 3)]))._replace(
        timeline=Timeline([[(0, 3, 0, 200 * MS)]])
    ),
    "empty": build(),
    "deep": build(
        (
            thread(1, "main"),
            [
                ([MAIN, *[WORK] * (depth - 2), NATIVE], 2)
                for depth in (speedscope.MAX_DEPTH, speedscope.MAX_DEPTH + 1, 10_000)
            ],
        )
    ),
}
for name, profile in profiles.items():
    for ending, export, *_ in (FORMATS[each] for each in notes(profile)):
        Path(name + ending).write_bytes(b"".join(export(profile)))
in_speedscope = dict(zip(profiles, read_speedscope(*(f"{n}.speedscope.json" for n in profiles))))
in_gecko = dict(zip(profiles, read_gecko(*(f"{name}.gecko.json" for name in profiles))))
in_pprof = {name: read_pprof(f"{name}.pprof") for name in profiles}


def names(document):
    return [unfenced(seen["name"]) for seen in document["threads"]]


for name in ("plain", "odd", "unordered"):
    profile = profiles[name]
    for check, documents in (
        (check_speedscope, in_speedscope),
        (check_gecko, in_gecko),
        (check_pprof, in_pprof),
    ):
        print(check.__name__, name)
        assert names(documents[name]) == [escape(t.name or f"tid:{t.tid}") for t in profile.threads]
        check(profile, documents[name])

print("titles, and notes on what was missing")
assert in_speedscope["plain"]["title"] == in_gecko["plain"]["title"] == "CPython 3.15.1, cpu mode"
assert "CPython 3.15.1, cpu mode" in in_pprof["plain"]["head"]
assert not any(notes(plain).values())
lacking = notes(profiles["unordered"])
assert all("order is arbitrary" in lacking[name][0] for name in ("speedscope", "gecko"))
assert "as 1 ms" in lacking["gecko"][1] and "no times" in lacking["pprof"][0]

print("ordinary names need no escapes")
frames = [f for seen in in_gecko["plain"]["threads"] for s in seen["samples"] for f in s["frames"]]
assert {tuple(frame[:3]) for frame in frames} == {place[:3] for place in KINDS}

print("pprof's reports keep angle brackets and arguments, and filter by thread")
top = pprof("-top", "-sample_index=samples", "-tagfocus=thread=worker", "plain.pprof")
own = Counter(stack[-1].function for stack, _ in ticks_of(plain, 2) if stack)
assert {row[1]: int(row[0]) for row in re.findall(r"(?m)^ +(\d+) .*%  (.*)$", top)} == own, top

print("no name ends a string in the graphs that pprof draws")
for granularity in ("-functions", "-filefunctions", "-lines"):
    graph = pprof("-dot", granularity, "-nodecount=2000", "-nodefraction=0", "odd.pprof")
    nodes = [line for line in graph.splitlines() if re.match(r"N[\d_]+ \[", line)]
    assert len(nodes) > 500
    for line in nodes:
        assert re.fullmatch(r'N[\d_]+ \[( ?\w+ ?= ?(\w+|"(\\.|[^"\\])*"))+\]', line), line

print("threads of one name stay apart")
apart = ["main", "w (tid 2)", "w (tid 3) (interpreter 0)", "w (tid 3) (interpreter 1)"]
apart += ["again (track 5)", "again (track 6)"]
assert names(in_speedscope["namesakes"]) == names(in_pprof["namesakes"]) == [*apart, "GeckoMain"]
assert names(in_gecko["namesakes"]) == [*apart, "GeckoMain (tid 6)"]
assert len({seen["tid"] for seen in in_gecko["namesakes"]["threads"]}) == 7

print("a run of samples far apart has gaps too")
for documents, unit in ((in_speedscope, MS), (in_gecko, 1)):
    samples = documents["sparse"]["threads"][0]["samples"]
    assert [each["time"] / unit for each in samples if each["frames"]] == [0, 100, 200]
    assert next(each["time"] / unit for each in samples if not each["frames"]) == 2

print("an empty profile opens")
for documents in (in_speedscope, in_gecko):
    assert [(t["name"], t["samples"]) for t in documents["empty"]["threads"]] == [
        ("no samples", [])
    ]
assert in_pprof["empty"]["threads"] == []

print("deep stacks are whole, or marked where speedscope could not load them")
deep = profiles["deep"]
assert names(in_gecko["deep"]) == names(in_pprof["deep"]) == ["main"]
check_gecko(deep, in_gecko["deep"])
check_pprof(deep, in_pprof["deep"])
whole, cut = in_speedscope["deep"]["threads"][0]["samples"]
assert (whole["frames"], whole["weight"]) == (spelled(ticks_of(deep, 0)[0][0]), 4 * MS)
assert cut["weight"] == 8 * MS
assert [(name, len(list(run))) for name, run in groupby(f[0] for f in cut["frames"])] == [
    (MAIN.function, 1),
    (WORK.function, 748),
    ("<frames left out>", 1),
    (WORK.function, 749),
    (NATIVE.function, 1),
]
[note] = notes(deep)["speedscope"]
assert "in 4 samples deeper than 1,500 frames" in note

print("forgetting spelled stacks changes nothing")
with mock.patch("pyunwind.formats.samples._CACHE_BYTES", 40):
    for name in ("speedscope", "pprof"):
        written = Path(f"plain{FORMATS[name].ending}").read_bytes()
        assert b"".join(FORMATS[name].export(plain)) == written

print("counts that a format cannot hold are refused")
for name, samples, words in (("gecko", gecko.MAX_SAMPLES + 1, "holds"), ("pprof", 2**63, "64-bit")):
    try:
        next(iter(FORMATS[name].export(profiles["unordered"]._replace(counts=[(0, 0, samples)]))))
    except CommandError as error:
        assert words in str(error)
    else:
        raise AssertionError(f"{name} took {samples} samples")
