"""The source files of a target's frames."""

from __future__ import annotations

from typing import Iterable

from pyunwind.binding.outlines import take_outlines
from pyunwind.binding.runtime import Runtime
from pyunwind.debugger import Console, Target
from pyunwind.model import Snapshot, Tasks
from pyunwind.system.origin import Origin
from pyunwind.system.sources import Dump, Sources


def sources_of(runtime: Runtime, target: Target, console: Console) -> Sources:
    kind = target.kind
    origin = None if runtime.process is None else Origin.of(kind.pid)
    dump = Dump(kind.core_path, runtime.info.version) if kind.is_core else None
    return Sources(origin, console.source_paths(), dump)


def check_sources(
    runtime: Runtime, sources: Sources, found: Snapshot | Tasks, shown: Iterable[int]
) -> None:
    """Lets `sources` tell whether the files of these locations have changed."""
    places = (found.locations[index]._replace(variables=None) for index in sorted(set(shown)))
    codes = {p: found.codes[p] for p in places if p in found.codes and sources.needs_check(p)}
    sources.add_outlines(take_outlines(runtime, codes))
