"""The grammar of a filter: a small part of Python's, which is parsed and never run."""

import ast
import re

EXAMPLE = 'flow_mean > 30 and weather != "night"'
FUNCTIONS = ("abs", "float", "len", "lower")
CONSTANTS = {"true": True, "false": False, "null": None}
MOST_NESTING = 100
_ALLOWED = (
    *(ast.BoolOp, ast.boolop, ast.UnaryOp, ast.Not, ast.USub, ast.Compare, ast.cmpop, ast.Name, ast.Load, ast.Constant),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.List, ast.Tuple, ast.Set, ast.Call),
)
_TEXT_OR_BACKTICKS = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`([^`]+)`""")


def parse_filter(expression: str) -> ast.expr:
    """Raises ValueError. A column whose name is no identifier stands between backticks."""
    quoted: dict[str, str] = {}

    def stand_in(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        quoted[name := f"_quoted_{len(quoted)}"] = match[1]
        return name

    try:
        tree = ast.parse(f"({_TEXT_OR_BACKTICKS.sub(stand_in, expression)}\n)", mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(
            f"it can't be read. Compare with ==, join with and/or, and put text in straight quotes, as in: {EXAMPLE}"
        ) from None
    return _checked(tree, quoted, 0)


def _checked(node: ast.AST, quoted: dict[str, str], depth: int) -> ast.expr:
    if depth > MOST_NESTING:
        raise ValueError("it is nested too deeply")
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr):
        raise ValueError("write `and` and `or` for & and |")
    if not isinstance(node, _ALLOWED) or not isinstance(getattr(node, "op", node), _ALLOWED):
        raise ValueError(f"`{ast.unparse(node)}` is more than a filter can do. An example: {EXAMPLE}")
    if isinstance(node, ast.Call) and (getattr(node.func, "id", None) not in FUNCTIONS or len(node.args) != 1):
        raise ValueError(f"the only functions are {', '.join(FUNCTIONS)}, each of one value")
    if isinstance(node, ast.Constant) and not isinstance(node.value, str | int | float | None):
        raise ValueError(f"`{ast.unparse(node)}` is neither text nor a number")
    if isinstance(node, ast.Name):
        return ast.Constant(CONSTANTS[node.id]) if node.id in CONSTANTS else ast.Name(quoted.get(node.id, node.id))
    for field, value in ast.iter_fields(node):
        if isinstance(value, list):
            setattr(node, field, [_checked(each, quoted, depth + 1) for each in value])
        elif isinstance(value, ast.expr):
            setattr(node, field, _checked(value, quoted, depth + 1))
    return node  # type: ignore[return-value]
