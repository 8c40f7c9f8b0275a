"""Seeded programs, valid on 3.8, that take every kind of turn from one line to another."""

import random

# Calls of `turn` decide the branches, so a program runs the same way each time.
PRELUDE = """\
state = 1
def turn():
    global state
    state = (state * 75 + 74) % 65537
    return state % 3
def pair(a, b):
    return a
class Guard:
    def __enter__(self):
        return 1
    def __exit__(self, *error):
        return turn() == 1
    async def __aenter__(self):
        return 1
    async def __aexit__(self, *error):
        return turn() == 1
class Pause:
    def __await__(self):
        yield 1
        return 2
async def feed():
    yield 1
    yield 2
def drive(runner):
    try:
        runner.send(None)
        while True:
            if turn() + turn() == 0:
                runner.throw(KeyError)
            else:
                runner.send(None)
    except StopIteration:
        return 0
"""


class _Writer:
    """Writes one function, which may call those before it."""

    def __init__(self, chance, kind, calls):
        self.chance, self.kind, self.calls = chance, kind, calls

    def condition(self):
        return self.chance.choice(
            ["turn()", "turn() == 1", "a < b", "turn() and a", "(turn() == 1 or\n    a > b)"]
        )

    def simple(self):
        choices = [
            *("a += 1", "b = a", "a = b", "pass", "a = pair(a,\n    b)", "b = (a +\n    b) % 7"),
            *("a = (a if turn() else\n    b)", "a = len([n for n in range(2)])"),
            *("b = sum(n for n in (a, b)) % 5", "a = (lambda n: n + 1)(a)"),
            *(
                "if turn() == 1: raise KeyError",
                "for n in range(2): a += n",
                "while turn() == 1: a += 1",
            ),
            *(f"a += {call} or 0" for call in self.calls),
        ]
        if self.kind == "generator":
            choices += ["yield a", "b = (yield) or 1", "yield from iter((1, 2))"] * 2
        elif self.kind == "coroutine":
            choices += ["await Pause()", "a = await Pause()"] * 3
        return self.chance.choice(choices).split("\n")

    def block(self, depth, in_loop):
        lines = [
            line
            for _ in range(self.chance.randint(1, 3))
            for line in self.statement(depth, in_loop)
        ]
        if depth and self.chance.random() < 0.3:
            exits = ["return a", "raise KeyError", *["break", "continue"] * 2 * in_loop]
            lines.append(self.chance.choice(exits))
        return [f"    {line}" for line in lines]

    def statement(self, depth, in_loop):
        if self.chance.random() < 0.3 + 0.3 * depth:
            return self.simple()
        shapes = [
            [f"if {self.condition()}:"],
            [f"if {self.condition()}:", f"elif {self.condition()}:", "else:"],
            ["for n in range(turn() + 1):"],
            ["for n in (m for m in (1, 2)):", "else:"],
            ["while turn():"],
            ["try:", "except KeyError:"],
            ["try:", "except ValueError:", "except KeyError as error:", "else:"],
            ["try:", "finally:"],
            ["with Guard() as b:"],
        ]
        if self.kind == "coroutine":
            shapes += [["async with Guard():"], ["async for n in feed():"]]
        lines = []
        for head in self.chance.choice(shapes):
            is_loop = head.startswith(("for", "while", "async for"))
            may_leave = (in_loop or is_loop) and head != "finally:"
            lines += [*head.split("\n"), *self.block(depth + 1, may_leave)]
        return lines


def generate(seed, functions=6):
    """A module whose `main()` calls f0, f1 and so on. Their lines follow those of PRELUDE."""
    chance, lines, calls = random.Random(seed), PRELUDE.splitlines(), []
    for number in range(functions):
        kind = ("plain", "generator", "coroutine")[number % 3]
        lines.append(f"{'async ' * (kind == 'coroutine')}def f{number}(a, b):")
        lines += ["    yield a"] * (kind == "generator")
        writer = _Writer(chance, kind, calls[-2:])
        lines += writer.block(0, False) + writer.block(0, False)
        calls.append(f"f{number}(1, 2)" if kind == "plain" else f"drive(f{number}(1, 2))")
    lines += ["def main():", "    results = []"]
    for call in calls:
        lines += ["    try:", f"        results.append({call})"]
        lines += ["    except KeyError:", "        results.append('raised')"]
    return "\n".join([*lines, "    return results", ""])
