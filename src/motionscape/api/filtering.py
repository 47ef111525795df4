"""Which rows of a table a filter expression picks.

A missing value equals only `null`. It is unequal to everything else, and fails every other test.
"""

import ast
import difflib
import functools
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from motionscape.config.filter_syntax import EXAMPLE, parse_filter
from motionscape.core.errors import RunError

_ARITHMETIC = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
_ORDER = {ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater", ast.GtE: "greater_equal"}
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
NUMBER, TEXT, TRUTH, LIST, NULL = "a number", "text", "true or false", "a list", "null"


def matches(table: pa.Table, expression: str) -> pa.Array:
    """True or false for each row. A mistake raises RunError even if there are no rows."""
    try:
        return _Evaluation(table).truth(parse_filter(expression))
    except ValueError as error:
        raise RunError(f"The filter {expression!r} is wrong: {error}.") from None


class _Evaluation:
    def __init__(self, table: pa.Table) -> None:
        self.table = table

    def truth(self, node: ast.expr) -> pa.Array:
        return self.typed(node, TRUTH).fill_null(False)

    def typed(self, node: ast.expr, *wanted: str) -> pa.Array:
        value = self.value(node)
        if (kind := _kind(value.type)) not in wanted:
            hint = f"; float({ast.unparse(node)}) reads it as one" if kind == TEXT and NUMBER in wanted else ""
            raise ValueError(f"`{ast.unparse(node)}` is {kind}, where {' or '.join(wanted)} is needed{hint}")
        return value

    def number(self, node: ast.expr) -> pa.Array:
        return self.typed(node, NUMBER).cast(pa.float64(), safe=False)

    def value(self, node: ast.expr) -> pa.Array:
        match node:
            case ast.Constant(value=constant):
                is_number = isinstance(constant, int) and not isinstance(constant, bool)
                return pa.repeat(float(str(constant)) if is_number else constant, len(self.table))
            case ast.Name(id=name):
                return self.column(name)
            case ast.BoolOp(op=op, values=values):
                return functools.reduce(pc.and_ if isinstance(op, ast.And) else pc.or_, map(self.truth, values))
            case ast.UnaryOp(op=op, operand=operand):
                return pc.invert(self.truth(operand)) if isinstance(op, ast.Not) else pc.negate(self.number(operand))
            case ast.BinOp(left=left, op=op, right=right):
                return pc.call_function(_ARITHMETIC[type(op)], [self.number(left), self.number(right)])
            case ast.Compare(left=left, ops=ops, comparators=rights):
                return functools.reduce(pc.and_, map(self.compare, [left, *rights], ops, rights))
            case ast.Call(func=ast.Name(id=function), args=[argument]):
                return self.call(function, argument)
        raise ValueError(f"a list such as `{ast.unparse(node)}` can only follow `in`")

    def column(self, name: str) -> pa.Array:
        if name not in self.table.column_names:
            guess = difflib.get_close_matches(name, self.table.column_names, n=1, cutoff=0.7)
            nearest = f"; the nearest is {guess[0]}" if guess else ""
            raise ValueError(f"there is no column {name}{nearest}; text needs quotes, as in: {EXAMPLE}")
        return self.table[name].combine_chunks()

    def call(self, function: str, argument: ast.expr) -> pa.Array:
        if function == "abs":
            return pc.abs(self.number(argument))
        if function == "lower":
            return pc.utf8_lower(self.typed(argument, TEXT))
        value = self.typed(argument, TEXT, LIST if function == "len" else NUMBER)
        if _kind(value.type) != TEXT:
            return pc.list_value_length(value) if function == "len" else value
        if function == "len":
            return pc.utf8_length(value)
        value = pc.utf8_trim_whitespace(value)
        return pc.if_else(pc.match_substring_regex(value, _NUMBER), value, None).cast(pa.float64())

    def compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> pa.Array:
        if type(op) in _ORDER:
            return pc.call_function(_ORDER[type(op)], self.alike(left, right)).fill_null(False)
        result = self.contains(right, left) if isinstance(op, ast.In | ast.NotIn) else self.equal(left, right)
        return pc.invert(result) if isinstance(op, ast.NotEq | ast.IsNot | ast.NotIn) else result

    def alike(self, left: ast.expr, right: ast.expr) -> list[pa.Array]:
        if isinstance(right, ast.Constant) and isinstance(left, ast.Name) and _kind(self.value(left).type) == TEXT:
            left, right = right, left  # so that the message is about the column
            return [self.typed(right, _kind(self.value(left).type)), self.value(left)]
        first = self.typed(left, NUMBER, TEXT, TRUTH)
        pair = [first, self.typed(right, _kind(first.type))]
        # Compared in double precision, a stored 0.3 would be more than the 0.3 that was typed.
        is_single = any(pa.types.is_float32(each.type) for each in pair)
        return [each.cast(pa.float32(), safe=False) for each in pair] if is_single else pair

    def equal(self, left: ast.expr, right: ast.expr) -> pa.Array:
        for one, other in ((left, right), (right, left)):
            if isinstance(other, ast.Constant) and other.value is None:
                return pc.is_null(self.value(one), nan_is_null=True)
        return pc.equal(*self.alike(left, right)).fill_null(False)

    def contains(self, whole: ast.expr, part: ast.expr) -> pa.Array:
        if isinstance(whole, ast.List | ast.Tuple | ast.Set):
            options = (self.equal(part, option) for option in whole.elts)
            return functools.reduce(pc.or_, options, pa.repeat(False, len(self.table)))
        words: Any = getattr(part, "value", None)
        if not isinstance(words, str):
            raise ValueError('`in` is used as in `weather in ["sunny", "foggy"]` or `"forward" in motion_tags`')
        value = self.typed(whole, TEXT, LIST)
        if _kind(value.type) == TEXT:
            return pc.match_substring(value, words).fill_null(False)
        if _kind(value.type.value_type) != TEXT:
            raise ValueError(f"`{ast.unparse(whole)}` is not a list of words")
        found = np.zeros(len(value), bool)
        found[pc.list_parent_indices(value).filter(pc.equal(pc.list_flatten(value), words)).to_numpy()] = True
        return pa.array(found)


def _kind(kind: pa.DataType) -> str:
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return NUMBER
    return {pa.string(): TEXT, pa.large_string(): TEXT, pa.bool_(): TRUTH, pa.null(): NULL}.get(kind, LIST)
