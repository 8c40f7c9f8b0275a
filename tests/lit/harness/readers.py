"""Opens exported profiles with their real readers. Tests that use it say `NEEDS: profile-readers`.

Each gives a document with `threads`, which have a `name` and `samples`. A sample has `frames`,
from the outermost.
"""

import json
import os
import re
import subprocess
from pathlib import Path

from harness import matrix

HOME = matrix.ENVIRONMENTS / "readers"
SECONDS = 120


def _run(*command):
    # Go's tools keep counters in the user's configuration folder.
    environment = {**os.environ, "XDG_CONFIG_HOME": os.path.abspath("configuration")}
    done = subprocess.run(command, capture_output=True, env=environment, timeout=SECONDS)
    assert done.returncode == 0 and not done.stderr, done.stderr.decode()[-2000:]
    return done.stdout.decode()


def _in_node(format_name, files):
    script = Path(__file__).with_suffix(".js")
    return json.loads(_run(HOME / "bin/node", script, format_name, *files))


def read_speedscope(*files):
    return _in_node("speedscope", files)


def read_gecko(*files):
    return _in_node("gecko", files)


def pprof(*arguments):
    [program] = HOME.glob("go/pkg/tool/*/pprof")
    return _run(program, "-symbolize=local", *arguments)


def read_pprof(file):
    """pprof prints a function and its file with a space between, so frames hold them as one."""
    head, rest = pprof("-raw", file).split("\nSamples:\n")
    samples, rest = rest.split("\nLocations\n")
    types, _, samples = samples.partition("\n")
    places = {
        number: (text, int(line) or None)
        for number, text, line in re.findall(r"(?m)^ *(\d+): 0x0 M=1 (.*):(\d+):0 s=0\(\)$", rest)
    }
    threads = {}
    for values, stack, name in re.findall(r"(?m)^([\d ]+): ([\d ]*)\n +thread:\[(.*)\]$", samples):
        frames = [places[number] for number in reversed(stack.split())]
        sample = {"frames": frames, "values": list(map(int, values.split()))}
        threads.setdefault(name, []).append(sample)
    return {
        "head": head,
        "types": types.split(),
        "threads": [{"name": name, "samples": samples} for name, samples in threads.items()],
    }
