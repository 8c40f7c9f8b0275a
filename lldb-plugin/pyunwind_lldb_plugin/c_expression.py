"""Evaluates a C expression to a pointer, by reading alone.

LLDB's compiler is never asked. Even with its JIT off it carries out assignments, and it has the
target call mmap for room to work in.
"""

from __future__ import annotations

import re

import lldb

from pyunwind.debugger import no_pointer, refuse_assignment

_TOKEN = re.compile(r"\d+\.\d*|\$?\w+(?:::\w+)*|->|\S")
_NUMBER = re.compile(r"(0x[0-9a-f]+|0|[1-9][0-9]*)[ul]*", re.IGNORECASE)
_QUALIFIERS = ("const", "volatile", "struct", "union", "class")
_SCALARS = lldb.eTypeIsPointer | lldb.eTypeIsInteger
_MOST_TOKENS = 200  # which bounds the recursion
_WORD = 1 << 64


class _NoValueError(Exception):
    pass


class _Reader:
    """Names, numbers, casts, `*`, `&`, `.`, `->`, `[]`, `+` and `-`."""

    def __init__(self, frame: lldb.SBFrame, tokens: list[str]) -> None:
        self._frame = frame
        self._target = frame.GetThread().GetProcess().GetTarget()
        self._tokens = tokens
        self._long = self._target.GetBasicType(lldb.eBasicTypeLongLong)

    def whole(self) -> int:
        if len(self._tokens) > _MOST_TOKENS:
            raise _NoValueError("it is too long")
        value = self._sum()
        self._expect("")
        return _number(value)

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop(0) if self._tokens and self._tokens[0] in wanted else None

    def _expect(self, token: str) -> None:
        if not self._take(token) and (token or self._tokens):
            raise self._unexpected()

    def _unexpected(self) -> _NoValueError:
        if not self._tokens:
            return _NoValueError("it is incomplete")
        return _NoValueError(f"`{self._tokens[0]}` cannot be used there in LLDB")

    def _word(self) -> str:
        if not self._tokens or not re.match(r"\$?\w", self._tokens[0]):
            raise self._unexpected()
        return self._tokens.pop(0)

    def _make(self, number: int, kind: lldb.SBType) -> lldb.SBValue:
        order, size = self._target.GetByteOrder(), self._target.GetAddressByteSize()
        data = lldb.SBData.CreateDataFromUInt64Array(order, size, [number % _WORD])
        return self._target.CreateValueFromData("value", data, kind)

    def _sum(self) -> lldb.SBValue:
        value = self._unary()
        while sign := self._take("+", "-"):
            value = self._add(value, self._unary(), 1 if sign == "+" else -1)
        return value

    def _add(self, left: lldb.SBValue, right: lldb.SBValue, sign: int = 1) -> lldb.SBValue:
        if left.GetType().IsArrayType():
            first = left.GetType().GetArrayElementType().GetPointerType()
            left = self._make(_address(left), first)
        if right.GetType().IsPointerType():
            raise _NoValueError("only an integer can be added or subtracted")
        kind = left.GetType().GetCanonicalType()
        step = sign * _number(right)
        if not kind.IsPointerType():
            return self._make(_number(left) + step, self._long)
        return self._make(_number(left) + step * (kind.GetPointeeType().GetByteSize() or 1), kind)

    def _follow(self, pointer: lldb.SBValue) -> lldb.SBValue:
        kind = pointer.GetType().GetCanonicalType()
        if kind.IsArrayType():
            return self._follow(self._add(pointer, self._make(0, self._long)))
        if not kind.IsPointerType() or not kind.GetPointeeType().GetByteSize():
            raise _NoValueError(f"a {pointer.GetTypeName()} cannot be followed")
        return self._at(_number(pointer), kind.GetPointeeType())

    def _at(self, address: int, kind: lldb.SBType) -> lldb.SBValue:
        place = lldb.SBAddress(address, self._target)
        return _plain(self._target.CreateValueFromAddress("value", place, kind))

    def _unary(self) -> lldb.SBValue:
        if self._take("*"):
            return self._follow(self._unary())
        if self._take("-"):
            return self._make(-_number(self._unary()), self._long)
        if self._take("&"):
            value = self._unary()
            return self._make(_address(value), value.GetType().GetPointerType())
        if kind := self._cast():
            value = self._unary()
            is_array = value.GetType().IsArrayType()
            return self._make(_address(value) if is_array else _number(value), kind)
        return self._postfix(self._primary())

    def _cast(self) -> lldb.SBType | None:
        found = re.match(r"\( ((?:[A-Za-z_][\w:]* )+)((?:\* )*)\)", " ".join(self._tokens))
        if not found:
            return None
        name = " ".join(word for word in found[1].split() if word not in _QUALIFIERS)
        stars = found[2].count("*")
        if not stars and self._variable(name).IsValid():
            return None
        kind = self._target.FindFirstType(name)
        if not kind.IsValid() and stars:  # as without debug information; it cannot be followed
            kind = self._target.GetBasicType(lldb.eBasicTypeVoid)
        for _ in range(stars):
            kind = kind.GetPointerType()
        if not kind.IsValid():
            return None
        if not kind.GetTypeFlags() & _SCALARS:
            raise _NoValueError(f"nothing can be cast to {name}")
        del self._tokens[: len(found[0].split())]
        return kind

    def _primary(self) -> lldb.SBValue:
        if self._take("("):
            value = self._sum()
            self._expect(")")
            return value
        word = self._word()
        if number := _NUMBER.fullmatch(word):
            return self._make(int(number[1], 0), self._long)
        if "." in word:
            raise _NoValueError("its type is double")
        value = self._variable(word)
        return _plain(value) if value.IsValid() else self._symbol(word)

    def _variable(self, name: str) -> lldb.SBValue:
        frame, static = self._frame, lldb.eNoDynamicValues
        if name.startswith("$"):
            return frame.FindRegister(name[1:]) or frame.FindValue(name, lldb.eValueTypeConstResult)
        return (
            frame.FindVariable(name, static)
            or frame.FindVariable("this", static).GetChildMemberWithName(name, static)
            or frame.FindValue(name, lldb.eValueTypeVariableGlobal, static)
            or self._target.FindFirstGlobalVariable(name)
        )

    def _symbol(self, name: str) -> lldb.SBValue:
        """It has no type, so it is taken for a pointer, as PyExc_KeyError is."""
        for found in self._target.FindSymbols(name, lldb.eSymbolTypeData):
            address = found.GetSymbol().GetStartAddress().GetLoadAddress(self._target)
            if address != lldb.LLDB_INVALID_ADDRESS:
                void = self._target.GetBasicType(lldb.eBasicTypeVoid)
                return self._at(address, void.GetPointerType())
        raise _NoValueError(f"there is no variable `{name}`")

    def _postfix(self, value: lldb.SBValue) -> lldb.SBValue:
        while token := self._take(".", "->", "["):
            if token == "[":
                value = self._follow(self._add(value, self._sum()))
                self._expect("]")
                continue
            owner, name = self._follow(value) if token == "->" else value, self._word()
            value = _plain(owner.GetChildMemberWithName(name, lldb.eNoDynamicValues))
            if not value.IsValid():
                raise _NoValueError(f"a {owner.GetTypeName()} has no member `{name}`")
        return value


def _plain(value: lldb.SBValue) -> lldb.SBValue:
    """Formatters and dynamic types can run code."""
    value = value.GetStaticValue().GetNonSyntheticValue()
    return _plain(value.Dereference()) if value.GetType().IsReferenceType() else value


def _address(value: lldb.SBValue) -> int:
    address = int(value.GetLoadAddress())
    if address == lldb.LLDB_INVALID_ADDRESS:
        raise _NoValueError("the value is not in memory")
    return address


def _number(value: lldb.SBValue) -> int:
    if value.GetError().Fail():
        raise _NoValueError(value.GetError().GetCString() or "it has no value")
    flags = value.GetType().GetTypeFlags()
    if not flags & _SCALARS:
        raise _NoValueError(f"its type is {value.GetTypeName()}")
    is_signed = flags & lldb.eTypeIsSigned
    return int(value.GetValueAsSigned() if is_signed else value.GetValueAsUnsigned())


def evaluate_pointer(frame: lldb.SBFrame, expression: str) -> int:
    refuse_assignment(expression, expression)
    try:
        return _Reader(frame, _TOKEN.findall(expression)).whole() % _WORD
    except _NoValueError as error:
        raise no_pointer(expression, str(error)) from None
