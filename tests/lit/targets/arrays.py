"""Usage: arrays.py FOLDER [few]. Holds NumPy and pandas values, and writes to arrays.json how each
should look, from what those libraries say of it. answers.json has the values of expressions."""

import json
import os

import numpy as np
import pandas as pd
from handshake import ARGUMENTS, FOLDER, freeze, park, start_parked

random = np.random.RandomState(1)


def element(value):
    kind = value.dtype.kind if isinstance(value, np.generic) else "O"
    if kind == "f":
        return repr(float(str(value)))
    if kind == "c":
        return repr(complex(str(value))).strip("()")
    if kind in "Mm":
        is_text = kind == "M" or np.isnat(value)
        return repr(str(value)) if is_text else str(value.astype("int64"))
    return repr(value if kind == "O" else value.item())


def nested(array):
    if not isinstance(array, np.ndarray):
        return element(array)
    if not array.size:
        return "[]"
    return f"[{', '.join(map(nested, array))}]" if array.ndim else element(array[()])


def of_array(array, elements=None):
    return f"array({elements or nested(array)}, shape={array.shape}, dtype={array.dtype})"


def of_scalar(value):
    if value.dtype.kind == "b":
        return f"np.{value}_"
    name, _, unit = value.dtype.name.rstrip("]").partition("[")
    return f"np.{name}({element(value)}{unit and f',{unit!r}'})"


def noise(dtype, count):
    return np.frombuffer(random.bytes(np.dtype(dtype).itemsize * count), dtype)


def exact_arrays():
    grid = np.arange(24, dtype="int16").reshape(2, 3, 4)
    yield from (grid, grid.T, grid[::-1, ::2, ::-3], np.asfortranarray(grid), grid[1, :, 2])
    yield from (grid[:0], grid[:, :0], np.empty((10**12, 0)), np.array(2.5), np.array("text"))
    yield np.broadcast_to(np.arange(3), (2, 3))
    yield np.ones((1,) * 32)
    yield np.frombuffer(bytes(range(17)), "i4", offset=1)  # not aligned
    yield np.array([(1, 2.5), (3, 4.5)], "i1,f8")["f1"]
    yield np.array([True, False])
    yield np.array([1, "two", None, (3.5,)], object)
    yield np.array(["", "it's", "a\0b", "\xe9\u0100\U0001f40d", "x" * 150], "U400")
    yield np.array([b"", b"a\0b", b"\xff"])
    for order in "<>":
        yield from (noise(order + code, 8) for code in [*"bBhHiIlLqQefdFD"])
        for code in "efd":
            yield np.array([0.1, -0.0, np.nan, np.inf, -np.inf, 65504, 6e-8], order + code)
        yield np.array([1j, -1 - 0.1j], order + "F")
        yield np.array([-5, "NaT"], order + "m8[ms]")
        yield np.array(["1969-12-31T23:59:59.5", "NaT"], order + "M8[ns]")
    yield np.array(["2000-02-29", "1900-03-01", "2024-02-29", "2023-12-31", "0001-01-01"], "M8[D]")
    for unit in ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as", "25s"):
        reach = 10**3 if unit in "YMW" else 10**5 if unit in "Dh" else 10**9
        yield random.randint(-reach, reach, 8).astype(f"M8[{unit}]")


def scalars():
    yield from (noise(code, 1)[0] for code in "bBhHiIlLqQefdFD")
    yield from (np.True_, np.False_, np.datetime64("2024-02-29T12:30"), np.timedelta64(-3, "5h"))


class Tagged(np.ndarray):
    pass


class Orders(pd.DataFrame):
    pass


def unusual_arrays():
    long = np.arange(10**6)
    yield long, of_array(long, "[0, 1, 2, 3, 4, 5, ...]")
    vast = np.broadcast_to(np.int8(0), (10**9, 10**9))
    yield vast, of_array(vast, "[" + "[0, 0, 0, 0, 0, 0, ...], " * 6 + "...]")
    for array in np.ones(2, "g"), np.array(["a"], ">U1"):
        yield array, of_array(array, "<not decoded>")
    yield np.zeros(2, "i4,f8"), "array(<not decoded>, shape=(2,), dtype=void96)"
    if hasattr(np.dtypes, "StringDType"):
        yield np.array(["a"], "T"), "array(<not decoded>, shape=(1,), dtype=StringDType)"
    plain = np.arange(2)
    yield plain.view(Tagged), of_array(plain).replace("array", "Tagged")
    masked = np.ma.array(plain, mask=[False, True])
    yield masked, f"MaskedArray{of_array(plain)[5:-1]}, mask={of_array(masked.mask)})"
    loop = np.empty(1, object)
    loop[0] = loop
    yield loop, of_array(loop, "[array(...)]")
    yield np.dtype(">f4"), repr(np.dtype(">f4"))
    yield type("Metres", (np.float32,), {})(1.5), "Metres(1.5)"
    # Neither has a layout that is known.
    namesake = type("ndarray", (), {"__module__": "numpy"})()
    yield namesake, f"<ndarray object at {id(namesake):#x}>"
    long = np.longdouble(1)
    yield long, f"<numpy.longdouble object at {id(long):#x}>"


def tables():
    frame = pd.DataFrame({"item": ["a", "b", "c"], "count": [1, 2, 3], 7: [0.5, 1.5, 2.5]})
    days = pd.date_range("2024-01-01", periods=3, tz="UTC")
    named = [frame, frame[frame["count"] > 1], frame[["item", "count"]], frame[:0], Orders(frame)]
    named += [frame.set_index(by) for by in ("item", ["item", "count"], days)]
    named += [frame.astype({"count": kind}).set_index("count") for kind in ("category", "Int64")]
    named.append(pd.DataFrame([[1, 2]], columns=[10, 30]))
    for each in named:
        yield each, f"<{type(each).__name__} shape={each.shape} columns={each.columns.tolist()}>"
    yield pd.DataFrame(np.eye(4)), "<DataFrame shape=(4, 4) columns=range(0, 4)>"
    yield frame.set_index(days).T, "<DataFrame shape=(3, 3) columns=<DatetimeArray, not decoded>>"
    for each in frame["count"], frame.iloc[0][1:], pd.Series([1.5]):
        yield each, f"<Series shape={each.shape} name={each.name!r}>"


grid = np.arange(12, dtype="int16").reshape(3, 4)
VARIABLES = {
    "grid": grid,
    "flipped": grid.astype(">i4").T[::-1],
    "point": np.array(2.5),
    "narrow": np.array([0.1, np.nan, 2**24], "f4"),
    "large": np.array([2**53 + 1, -1]),
    "many": np.arange(1000),
    "flags": np.array([True, False]),
    "words": np.array(["it's", "\xe9"]),
    "things": np.array([None, (1, 2)], object),
    "days": np.array(["2024-02-29"], "M8[D]"),
    "records": np.zeros(1, "i4,f8"),
    "masked": np.ma.array([1], mask=[True]),
    "two": np.int64(2),
    "at_end": (2, 3),
    "names": {2: "two"},
}
EXPRESSIONS = """
    grid[1]; grid[1, 2]; grid[1][2]; grid[-1, -1]; grid[at_end]; grid[two, two]; grid[:, 1]
    grid[::-1, 1::2]; grid[5:]; grid[:two][1]; flipped[0]; flipped[1, 2]; flipped[::-2, 0]
    point[()]; many[999]; many[many[3]]; flags[0]; days[0]; things[0]; things[1][0]
    len(grid); len(grid[0]); len(flipped); grid.shape; grid[1:].size; flipped.dtype; point.ndim
    grid[1, 2] == 6; 0 <= grid[1, 2] < two; grid[0, 2] == two; two > 1.5; large[1] < 0
    narrow[0] == 0.1; narrow[0] > 0.1; narrow[1] == narrow[1]; narrow[1] != 0
    narrow[2] == 16777217; large[0] == 9007199254740992.0; large[0] == 9007199254740992
    not flags[1]; grid[0, 1] in (1, 5); grid[0, 1] in at_end; two in names; names[grid[0, 2]]
    at_end[grid[0, 1]]; words[0] == "it's"; words[1] in ['\\xe9']; grid[0, 0] != None
"""


def answer(expression):
    value = eval(expression, dict(VARIABLES))
    if isinstance(value, np.ndarray):
        return of_array(value)
    if isinstance(value, np.bool_) and expression != "flags[0]":  # comparisons give a plain bool
        return str(value)
    return of_scalar(value) if isinstance(value, np.generic) else repr(value)


def hold(values):
    exec("park()", {"park": park}, values)


pairs = [(array, of_array(array)) for array in exact_arrays()]
pairs += [(value, of_scalar(value)) for value in scalars()]
if ARGUMENTS:  # a seed of a fuzzer must be small
    pairs = pairs[::5]
pairs += [*unusual_arrays(), *tables()]
with open(os.path.join(FOLDER, "arrays.json"), "w") as file:
    json.dump({f"v{number}": text for number, (_, text) in enumerate(pairs)}, file)
with open(os.path.join(FOLDER, "answers.json"), "w") as file:
    expressions = map(str.strip, EXPRESSIONS.strip().replace("\n", ";").split(";"))
    json.dump({each: answer(each) for each in expressions}, file)
start_parked("expressions", hold, VARIABLES)
start_parked("values", hold, {f"v{number}": value for number, (value, _) in enumerate(pairs)})
freeze()
