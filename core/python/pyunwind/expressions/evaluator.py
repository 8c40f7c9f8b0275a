"""Parses an expression once, into a function that evaluates it in any scope."""

from __future__ import annotations

import ast
import functools
import warnings
from typing import Any, Callable

from pyunwind.binding.object_parts import UNBOUND
from pyunwind.expressions import operators
from pyunwind.expressions.arrays import adopt
from pyunwind.expressions.attribute_lookup import attribute
from pyunwind.expressions.heap import EvaluationError, Remote, compare, copied, kind_of
from pyunwind.expressions.scope import Scope
from pyunwind.expressions.subscripts import contains, length, subscript, truth

_Step = Callable[[Scope], Any]


def _compare(name: str, left: Any, right: Any) -> Any:
    return compare(name, adopt(left), adopt(right))


_UNARY = {ast.UAdd: "pos", ast.USub: "neg", ast.Invert: "invert"}
_BINARY = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.MatMult: "matmul",
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: functools.partial(_compare, "eq"),
    ast.NotEq: functools.partial(_compare, "ne"),
    ast.Lt: functools.partial(_compare, "lt"),
    ast.LtE: functools.partial(_compare, "le"),
    ast.Gt: functools.partial(_compare, "gt"),
    ast.GtE: functools.partial(_compare, "ge"),
    ast.Is: operators.is_same,
    ast.IsNot: lambda left, right: not operators.is_same(left, right),
    ast.In: lambda item, container: contains(container, item),
    ast.NotIn: lambda item, container: not contains(container, item),
}
_SUBSET = "`py-show --help` tells what an expression can have."


def object_at(scope: Scope, address: Any) -> Remote:
    if kind_of(address) != "int" or not 0 <= copied(address) < 2**64:
        raise TypeError("at() takes an address, such as 0x7f31c2a04020")
    found = scope.heap.at(copied(address))
    scope.heap.facts(found.cls)  # raises if no object is there
    return found


_FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {  # with how many arguments each takes
    "len": (1, lambda _, value: length(value)),
    "type": (1, lambda scope, value: operators.class_of(scope.heap, value)),
    "isinstance": (2, lambda scope, *both: operators.is_instance(scope.heap, *both)),
    "at": (1, object_at),
}


def _check_not_replaced(scope: Scope, name: str) -> None:
    """A variable that merely shares the name, such as `type = 'csv'`, is no obstacle."""
    address = 0 if name == "at" else scope.find_own(name)
    if address in (0, UNBOUND):
        return
    found = scope.heap.at(address)
    if found.defines("__call__") and found is not scope.heap.builtin(name):
        raise EvaluationError(
            f"`{name}` is the program's own here, and pyunwind runs no code in the target.\n"
            "Show the argument itself."
        )


class _Compiler(ast.NodeVisitor):
    """Each method returns the step that evaluates its node."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.names: set[str] = set()

    def generic_visit(self, node: ast.AST) -> _Step:
        source = ast.get_source_segment(self._text, node)
        raise EvaluationError(f"`{source}` cannot be evaluated without running code.\n{_SUBSET}")

    def visit_Constant(self, node: ast.Constant) -> _Step:
        return lambda _: node.value

    def visit_Name(self, node: ast.Name) -> _Step:
        self.names.add(node.id)
        return lambda scope: scope.find(node.id)

    def visit_Attribute(self, node: ast.Attribute) -> _Step:
        value = self.visit(node.value)
        return lambda scope: attribute(value(scope), node.attr)

    def visit_Subscript(self, node: ast.Subscript) -> _Step:
        value, index = self.visit(node.value), self.visit(node.slice)
        return lambda scope: subscript(value(scope), index(scope))

    def visit_Slice(self, node: ast.Slice) -> _Step:
        bounds = [each or ast.Constant(None) for each in (node.lower, node.upper, node.step)]
        return self._gather(lambda items: slice(*items), bounds)

    def visit_Index(self, node: Any) -> Any:  # on 3.8, as is the next
        return self.visit(node.value)

    def visit_ExtSlice(self, node: Any) -> _Step:
        return self._gather(tuple, node.dims)

    def visit_Tuple(self, node: ast.Tuple) -> _Step:
        return self._gather(tuple, node.elts)

    def visit_List(self, node: ast.List) -> _Step:
        return self._gather(list, node.elts)

    def visit_Set(self, node: ast.Set) -> _Step:
        return self._gather(set, node.elts)

    def visit_Dict(self, node: ast.Dict) -> _Step:
        if None in node.keys:
            return self.generic_visit(node)
        nodes = [each for pair in zip(node.keys, node.values) for each in pair]
        return self._gather(lambda items: dict(zip(items[::2], items[1::2])), nodes)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> _Step:
        value = self.visit(node.operand)
        if isinstance(node.op, ast.Not):
            return lambda scope: not truth(value(scope))
        return lambda scope: operators.unary(_UNARY[type(node.op)], value(scope))

    def visit_BinOp(self, node: ast.BinOp) -> _Step:
        name = _BINARY[type(node.op)]
        return self._gather(lambda both: operators.binary(name, *both), [node.left, node.right])

    def visit_BoolOp(self, node: ast.BoolOp) -> _Step:
        *steps, last = map(self.visit, node.values)
        decisive = isinstance(node.op, ast.Or)

        def run(scope: Scope) -> Any:
            for step in steps:
                if truth(value := step(scope)) == decisive:
                    return value
            return last(scope)

        return run

    def visit_IfExp(self, node: ast.IfExp) -> _Step:
        test, body, otherwise = map(self.visit, (node.test, node.body, node.orelse))
        return lambda scope: (body if truth(test(scope)) else otherwise)(scope)

    def visit_Compare(self, node: ast.Compare) -> _Step:
        first, *others = map(self.visit, (node.left, *node.comparators))
        tests = [_COMPARISONS[type(each)] for each in node.ops]

        def run(scope: Scope) -> bool:
            left = first(scope)
            for test, other in zip(tests, others):
                right = other(scope)
                if not test(left, right):
                    return False
                left = right
            return True

        return run

    def visit_Call(self, node: ast.Call) -> _Step:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        if name not in _FUNCTIONS:
            raise EvaluationError(
                f"`{ast.get_source_segment(self._text, node)}` is a call, "
                "and pyunwind runs no code in the target.\n"
                "Only len(), type(), isinstance() and at() can be called."
            )
        count, function = _FUNCTIONS[name]
        if node.keywords or len(node.args) != count:
            taken = "one argument" if count == 1 else "two arguments"
            raise EvaluationError(f"{name}() takes {taken} here.\n{_SUBSET}")
        arguments = self._gather(list, node.args)

        def run(scope: Scope) -> Any:
            _check_not_replaced(scope, name)
            return function(scope, *arguments(scope))

        return run

    def _gather(self, make: Callable[[list[Any]], Any], nodes: list[Any]) -> _Step:
        steps = list(map(self.visit, nodes))
        return lambda scope: make([step(scope) for step in steps])


class Expression:
    """Parsing needs no target, and raises EvaluationError for text outside the subset."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        compiler = _Compiler(self.text)
        self.names = compiler.names  # those that it looks up
        try:
            with warnings.catch_warnings():  # which would go past the console
                warnings.simplefilter("ignore")
                tree = ast.parse(self.text, mode="eval")
            self._run: _Step = compiler.visit(tree.body)
        except (SyntaxError, ValueError) as error:
            reason = getattr(error, "msg", error)
            raise EvaluationError(
                f"That is not a Python expression: {reason}.\n{_SUBSET}"
            ) from None
        except (RecursionError, MemoryError):
            raise EvaluationError("The expression is nested too deeply.\nSimplify it.") from None

    def evaluate(self, scope: Scope) -> Any:
        """A value as `heap.py` describes it. Raises CommandError if there is none."""
        return self._guarded(self._run, scope)

    def holds(self, scope: Scope) -> bool:
        """As the condition of an `if`."""
        return bool(self._guarded(lambda each: truth(self._run(each)), scope))

    def _guarded(self, step: _Step, scope: Scope) -> Any:
        try:
            return step(scope)
        except RecursionError:
            raise EvaluationError(
                "The values are nested too deeply, or hold themselves.\nCompare parts of them."
            ) from None
        except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError) as error:
            raise EvaluationError(
                f"{type(error).__name__}: {error}.\nShow each part of the expression by itself."
            ) from None
