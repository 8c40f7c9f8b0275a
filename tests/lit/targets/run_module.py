"""Imports a module of the current folder and calls its main(), with or without a tracer."""

import json
import sys
import warnings

name, runs, *is_traced = sys.argv[1:]
events = []


def trace(frame, event, _):
    if not frame.f_code.co_filename.endswith(f"/{name}.py"):
        return None
    if event == "line":
        events.append((frame.f_code.co_name, frame.f_lineno))
    return trace


warnings.simplefilter("ignore")
sys.path.insert(0, "")
sys.settrace(trace if is_traced else None)
module = __import__(name)
for _ in range(int(runs)):
    module.main()
sys.settrace(None)
print(json.dumps(events))
