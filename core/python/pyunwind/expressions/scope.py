"""The names that an expression can use."""

from __future__ import annotations

from pyunwind.binding.inspector import Inspector
from pyunwind.binding.object_parts import UNBOUND, Field, Part, UnreadableError
from pyunwind.expressions.attribute_lookup import names_in, suggestion
from pyunwind.expressions.heap import EvaluationError, Heap, Remote

_MOST_LISTED = 100_000


def _is_implicit(name: str, in_namespace: bool) -> bool:
    """The compiler's own: a comprehension's `.0`, and the likes of __builtins__."""
    is_special = len(name) > len("____") and name.startswith("__") and name.endswith("__")
    return name.startswith(".") or (in_namespace and is_special)


class Scope:
    """Valid as long as the inspector. Without a frame it has the built-in names and `sys`."""

    def __init__(
        self,
        inspector: Inspector,
        frame: int | None = None,
        thread: int | None = None,
        only_globals: bool = False,
    ) -> None:
        """`frame` is an address, and `thread` the handle of its thread state."""
        self.heap = Heap(inspector, thread)
        self._frame = frame
        self._has_locals = frame is not None and not only_globals

    def find(self, name: str) -> Remote:
        address = self.find_own(name)
        if address == UNBOUND:
            hint = "It is not assigned yet, or it was deleted."
            if self._find_in(Field.GLOBALS, name):
                hint = "--globals gives the module's variable of that name."
            raise EvaluationError(f"The variable `{name}` has no value here.\n{hint}")
        if address := address or self._find_builtin(name):
            return self.heap.at(address)
        if name == "sys" and (module := self.heap.module(name)):
            return module
        hint = "`py-show` lists the frame's variables, and `py-show --globals` its module's."
        if self.heap.module(name):
            hint = f"The module is `sys.modules[{name!r}]`."
        elif self._frame is None:
            hint = "No Python frame is selected; choose one with --thread or --frame."
        else:
            hint = suggestion(name, self.names()) or hint
        raise EvaluationError(f"The name `{name}` is not defined here.\n{hint}")

    def find_own(self, name: str) -> int:
        """Among locals and globals: an address, 0, or UNBOUND."""
        if self._frame is None:
            return 0
        parts = self.heap.parts
        address = parts.find_name(self._frame, Part.VARIABLES, name) if self._has_locals else 0
        return address or self._find_in(Field.GLOBALS, name)

    def names(self) -> list[str]:
        """Of locals and globals."""
        if self._frame is None:
            return []
        names = names_in(self.heap, self._frame, Part.VARIABLES) if self._has_locals else []
        return names + names_in(self.heap, self._namespace(Field.GLOBALS), Part.DICT)

    def variables(self, with_implicit: bool) -> tuple[dict[str, Remote], str | None]:
        """The locals, or else the globals, and why some are missing."""
        parts, variables = self.heap.parts, {}
        if self._has_locals and self._frame is not None:
            pairs, problem = parts.pairs(self._frame, Part.VARIABLES)
        else:
            pairs, problem = parts.pairs(self._namespace(Field.GLOBALS), Part.DICT)
        if len(pairs) > _MOST_LISTED:
            problem = f"there are more than {_MOST_LISTED:,}"
        for key, value in pairs[:_MOST_LISTED]:
            try:
                name = parts.text(key, Part.STR, 0, 200)
            except UnreadableError as error:
                problem = problem or error.reason
                continue
            if value and name not in variables:
                variables[name] = self.heap.at(value)
        if with_implicit:
            return variables, problem
        # The body of a module or of a class has one of these, and a function has neither.
        in_namespace = not self._has_locals or bool({"__builtins__", "__module__"} & {*variables})
        return {n: v for n, v in variables.items() if not _is_implicit(n, in_namespace)}, problem

    def _namespace(self, field: Field) -> int:
        return 0 if self._frame is None else self.heap.parts.field(self._frame, field)

    def _find_in(self, field: Field, name: str) -> int:
        return self.heap.parts.find_name(self._namespace(field), Part.DICT, name)

    def _find_builtin(self, name: str) -> int:
        if self._frame is not None:
            return self._find_in(Field.BUILTINS, name)
        module = self.heap.module("builtins")
        return self.heap.parts.find_name(module.address if module else 0, Part.ATTRIBUTES, name)
