"""Parks a thread among many values, and records what eval makes of expressions about them.

Each method that Python code defines here counts its calls, which shows what an expression ran.
"""

import collections
import enum
import functools
import json
import os
import random
import sys
import warnings

from handshake import ARGUMENTS, FOLDER, freeze, park, start_parked

calls = []
LIMIT = 10
shadowed = "global"
unbound = "global"


def counted(result):
    return lambda *_: calls.append(1) or result


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


class Base:
    shared = "of the class"
    hidden = "of the class"
    total = property(counted(3))
    lazy = functools.cached_property(counted(4))
    helper = staticmethod(counted)

    def method(self):
        pass


class Order(Base):
    def __init__(self):
        self.id, self.lines, self.hidden, self.größe, self._total = 7, [1, [2, 3]], "own", 2.5, 3
        self.__secret = 1


class Slotted:
    __slots__ = ("x", "y")


def overriding(name, base=object, result=True):
    members = {name: counted(result)}
    if name == "__eq__":
        members["__hash__"] = base.__hash__
    return type(f"Own_{name.strip('_')}", (base,), members)


class Text(str):
    __slots__ = ()


class Number(int):
    pass


Point = collections.namedtuple("Point", "x y")
KEYS = [0, 1, -1, -2, 2**61, 2**80, 1.5, "", "a", "é", "€", "😀", "\ud800", "eight ch", b"a", None]
KEYS += [(1, "a"), (), ((None,), 2.0), frozenset({1, "a"}), ...]


def make_values():
    order, slotted, error, full = Order(), Slotted(), OSError(2, "gone"), Order()
    slotted.x = 5
    full.__dict__["total"] = "hidden by the property"
    error.__cause__ = KeyError("k")
    churned = {number: -number for number in range(300)}
    for number in range(0, 300, 3):
        del churned[number]
    cycle = []
    cycle.append(cycle)
    return {
        "zero": 0,
        "one": 1,
        "minus": -2,
        "big": -(3**90),
        "half": 0.5,
        "z": 1 + 2j,
        "nan": float("nan"),
        "yes": True,
        "no": False,
        "nothing": None,
        "dots": ...,
        "empty": "",
        "word": "abca",
        "wide": "é€😀\ud800",
        "data": b"a\xff'",
        "letter": "a",
        "buffer": bytearray(b"abc"),
        "pair": (1, "a"),
        "items": [1, 2.0, "a", None, (1, "a")],
        "rows": [[1, 2], [1, 3], []],
        "span": range(2, 20, 3),
        "cut": slice(1, None, 2),
        "keyed": {key: n for n, key in enumerate(KEYS)},
        "members": set(KEYS),
        "churned": churned,
        "thinned": set(range(300)) - set(range(0, 300, 3)),
        "names": {f"k{n}": n for n in range(50_000)},
        "frozen": frozenset({1, "a"}),
        "order": order,
        "full": full,
        "shared_keys": Order().__dict__,
        "slotted": slotted,
        "error": error,
        "point": Point(1, "a"),
        "text": Text("a"),
        "number": Number(1),
        "colour": Colour.RED,
        "by_object": {Colour.RED: 1, order: 2, int: 3},
        "cycle": cycle,
        "ordered": collections.OrderedDict(a=1),
        "counter": collections.Counter("aab"),
        "default": collections.defaultdict(counted(0), a=1),
        "bound": order.method,
        "own_eq": overriding("__eq__", int)(1),
        "own_lt": overriding("__lt__", int)(1),
        "own_item": overriding("__getitem__", list)([1]),
        "own_len": overriding("__len__")(),
        "own_attr": overriding("__getattr__")(),
        "own_add": overriding("__radd__", int, 1)(2),
        "own_all": overriding("__getattribute__")(),
        "own_bool": overriding("__bool__")(),
        "own_in": overriding("__contains__", list)(),
        "own_index": overriding("__index__")(),
        "queue": collections.deque(range(200), maxlen=150),
        "own_missing": overriding("__missing__", dict)(a=1),
    }


def split(texts):
    return texts.replace("\n", ";").split(";")


# None of these may be refused.
PLAIN = [
    *(f"keyed[{key!a}]" for key in KEYS if not isinstance(key, frozenset)),
    *(f"{key!a} in members" for key in KEYS if not isinstance(key, frozenset)),
    *(f"churned[{n}], {n} in thinned" for n in range(1, 300, 30)),
    *split("""keyed[frozen]; queue[0]; queue[-1]; len(queue); 70 in queue; not queue
    keyed[True]; keyed[1.0]; keyed[point]; keyed[text]; keyed[number]; keyed[2]
    {1, 'a'} in members; keyed[items]; churned[3]; 3 in thinned; names['k49999']; names['k']
    len(names); names == {}; shared_keys['id']; 'total' in shared_keys; by_object[colour]
    by_object[order]; by_object[int]; Colour.BLUE in by_object; order.id; order.lines[1][-1]
    order.hidden; order.shared; order.größe; order._Order__secret; order.nope; order.__dict__
    order.__class__; type(order).__name__; Order.__mro__[1]; Order.__bases__; Order.shared
    Order.__module__; int.__name__; int.__module__; order.helper is counted; Order.helper is counted
    Order.method.__qualname__; bound.__self__ is order; slotted.x; slotted.y; point.y; point[0]
    error.errno; error.args; error.filename; error.__cause__.args; error.__context__
    counted.__globals__['LIMIT']; Order.__basicsize__; colour._name_; colour is Colour.RED
    colour == Colour.BLUE; colour in (Colour.RED, 1); colour in {Colour.RED}; ordered['a']
    len(ordered); counter['a']; default['a']; 'b' in default; own_missing['a']; own_item == [1]
    sys.modules['__main__'].LIMIT; sys.maxsize; os.path.sep; items[::-1]; items[cut]; wide[1:]
    word[minus]; data[1]; buffer[1:]; span[2]; span[1:3]; len(span); 5.0 in span; items[5]; z.imag
    big // 7; -big >> 3; half ** 2; one / zero; 0 < one <= 1 < LIMIT; rows[0] < rows[1]; nan == nan
    nan in [nan]; cycle == cycle; cycle[0][0] is cycle; nothing is None; yes is True; one is None
    empty or word; not items; isinstance(order, (int, Base)); isinstance(yes, int); type(None)
    isinstance(1.5, float); type(items[:1]); 'bc' in word; 97 in data; pair == point; len; nope
    one if no else word; {'a': one}['a']; argument; enclosed; shadowed; LIMIT; own_lt == 1"""),
]
# Each of these runs a counted method.
REFUSED = split("""order.total; full.total
    order.lazy; own_attr.x; own_all.x; own_item[0]; len(own_len)
    own_eq == 1; 1 != own_eq or own_eq == 1; [own_eq] == [1]; own_eq in items; keyed[own_eq]
    2 > own_lt; 1 + own_add; not own_bool; not own_len; 1 in own_in; default['new']
    own_missing['b']; counted(1)(); isinstance(own_all, int); items[own_index]""")
LITERALS = ["0", "1", "-1", "2", "2.0", "'a'", "''", "b'a'", "None", "True", "(1, 'a')", "[1, 2]"]
ATTRIBUTES = ["id", "lines", "x", "y", "total", "shared", "args", "real", "__class__", "start"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "in", "not in"]
FORMS = split("""{}[{}]
    {}[{}:{}]; {}[::{}]; len({}); type({}); (not {}); (-{}); (~{}); ({} and {})
    ({} or {}); ({}, {}); [{}]; ({} is None); isinstance({}, (int, str))
    isinstance({}, type({}))""")
FORMS += [f"({{}} {sign} {{}})" for sign in [*COMPARISONS, *COMPARISONS, "+", "-", "/", "//", "&"]]


def generate(chance, names, depth):
    if depth == 0:
        return chance.choice(names) if chance.random() < 0.7 else f"({chance.choice(LITERALS)})"
    form = chance.choice(FORMS if chance.random() < 0.9 else [f"{{}}.{a}" for a in ATTRIBUTES])
    parts = [generate(chance, names, chance.randrange(depth)) for _ in range(form.count("{}"))]
    return form.strip().format(*parts)


def is_literal(value, depth=0):
    """Whether pyunwind prints it just as repr does."""
    if type(value) in (tuple, list, dict):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < 5 and all(is_literal(each, depth + 1) for each in items)
    return value is None or type(value) in (bool, int, float, complex, str, bytes, bytearray, type)


def judge(text, namespace):
    """In namespaces that no thread shows, since code that runs may change them."""
    before = len(calls)
    try:
        value = eval(text, {**globals(), **namespace})
    except Exception as error:
        return {"text": text, "ran_code": len(calls) > before, "error": type(error).__name__}
    finally:
        for key in [key for key in namespace["default"] if key != "a"]:
            del namespace["default"][key]
        vars(namespace["order"]).pop("lazy", None)
    case = {"text": text, "ran_code": len(calls) > before, "type": type(value).__name__}
    if is_literal(value):
        case["value"] = repr(value)
    elif any(value is each for each in namespace.values()):
        case["address"] = hex(id(value))
    return case


def hold(argument):
    enclosed = [argument]

    def inner(argument):
        shadowed = "local"  # noqa: F841
        unbound = enclosed
        del unbound
        park()

    inner(argument)


warnings.simplefilter("ignore")
values = make_values()
globals().update(values)
local_values = {"argument": 41, "enclosed": [41], "shadowed": "local"}
chance = random.Random(str(sys.version_info[:2]))
small = [name for name in values if name != "names"]
made = [generate(chance, small, chance.choice([1, 1, 2, 3])) for _ in range(int(ARGUMENTS[0]))]
cases = {
    group: [judge(text.strip(), {**values, **local_values}) for text in texts]
    for group, texts in {"plain": PLAIN, "refused": REFUSED, "generated": made}.items()
}
with open(os.path.join(FOLDER, "expressions.json"), "w") as file:
    json.dump(cases, file)
start_parked("values", hold, 41)
freeze()
