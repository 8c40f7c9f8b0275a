# On generated programs, hits are the line events of sys.settrace, before and after specialisation.
# PYTHONS: supported
# DEBUGGERS: gdb
import collections
import random
from pathlib import Path

from harness import matrix
from harness.breakpoints import hits_until_exit, prepare, traced_lines
from harness.programs import PRELUDE, generate
from harness.session import Session
from harness.target import TARGETS

RUNS = 12  # 3.11 specialises a function at its eighth call
MOST_HITS = 40


def choose_lines(chance, events, source):
    """One that can be entered in several ways, and one that cannot, unless it is in `finally`."""
    counts = collections.Counter(line for _, line in events if line > PRELUDE.count("\n"))
    lines = sorted(line for line, count in counts.items() if 2 < count <= MOST_HITS)
    heads = [line for line in lines if source[line - 1].endswith((":", ",", "+", "else", "()"))]
    functions = {line: {name for name, each in events if each == line} for line in lines}
    first = chance.choice(heads)
    plain = [line for line in lines if source[line - 1].strip() in ("a += 1", "b = a", "a = b")]
    return {first, *[line for line in plain if functions[line] == functions[first]][:1]}


def check_frame(hit):
    frame = session.json("py-frame --json")["frame"]
    assert (frame["function"].rpartition(".")[2], frame["line"]) == hit, (frame, hit)


with Session() as session:
    for seed in range(matrix.scale()):
        name, chance = f"generated{seed}", random.Random(f"{seed} {matrix.this_python()}")
        source = generate(seed, functions=3)
        Path(f"{name}.py").write_text(source)
        events = traced_lines(name, RUNS)
        lines = choose_lines(chance, events, source.splitlines())
        prepare(session, "-S", TARGETS / "run_module.py", name, RUNS)
        for line in lines:
            session.run(f"py-break {name}.py:{line}")
        hits = hits_until_exit(session, session.dialect.start, check_frame)
        expected = [(function, line) for function, line in events if line in lines]
        assert hits == expected, (seed, lines, hits, expected)
        session.run("py-break --delete all")
