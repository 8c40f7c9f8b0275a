"""Compares --locals with what targets/values.py and library_values.py say of themselves."""

import json
import re


def assert_values_match(session, target, has_binary=True):
    threads = session.json("py-stack all --locals --json")["threads"]
    frames = {
        (thread["name"], frame["function"].split(".")[-1]): frame
        for thread in threads
        for frame in thread["frames"]
    }
    assert not [frame for frame in frames.values() if "locals_problem" in frame]
    expected = json.loads((target.folder / "values.json").read_text())
    assert len(expected["random"]) > 500
    if not has_binary:  # which holds the names of built-in functions
        del expected["methods"]
    for name, truth in expected.items():
        shown = frames[name, "holder"]["locals"]
        assert list(shown) == list(truth), name
        wrong = [(key, shown[key], truth[key]) for key in truth if shown[key] != truth[key]]
        assert not wrong, ascii(wrong[:5])

    outer = frames["scopes", "scopes"]["locals"]
    assert outer.pop("inner").startswith("<function scopes.<locals>.inner at 0x")
    cells = {"captured": "'cell'", "free": "'free'"}
    assert outer == {**cells, "plain": "2", "rest": "(3,)", "named": "{}"}, outer
    assert frames["scopes", "inner"]["locals"] == cells
    # The comprehension may be inlined in the class body.
    body = frames["scopes", "Body"]["locals"]
    body.update(frames.get(("scopes", "<listcomp>"), {}).get("locals", {}))
    assert body == {"member": "'free'", "item": "'cell'"}, body
    module = frames["MainThread", "<module>"]["locals"]
    assert module["Plain"] == "<class '__main__.Plain'>" and "__builtins__" not in module


def assert_library_values_match(session, target, has_binary=True):
    shown = {
        thread["name"]: frame["locals"]
        for thread in session.json("py-stack all --locals --json")["threads"]
        for frame in thread["frames"]
        if frame["function"] == "holder"
    }
    expected = json.loads((target.folder / "values.json").read_text())
    assert sum(map(len, expected.values())) > 1000
    wrong = []
    for name, truth in expected.items():
        assert list(shown[name]) == list(truth), name
        for text, right in zip(shown[name].values(), truth.values()):
            if isinstance(right, dict):
                matches = re.fullmatch(right["pattern"], text)
            elif right.startswith("<memory") and not has_binary:  # which holds its format
                matches = text in (right, right[: right.index(")")] + ") ...>")
            else:
                matches = text == right
            if not matches:
                wrong.append(ascii((name, text, right)))
    assert not wrong, "\n".join(wrong[:20])
