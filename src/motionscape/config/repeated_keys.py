"""YAML lets the last of two equal keys win, which would drop the first one's settings without a word."""

import re

import yaml

from motionscape.core.errors import RunError


def refuse_repeated_keys(text: str, origin: str) -> None:
    """`text` is a YAML or JSON file's, or one `key=value` of `--config`. `origin` names it in the message."""
    assigned = re.match(r"([\w.-]+)=", text)
    try:
        # JSON may be indented with tabs, and YAML may not.
        root = yaml.compose(text[assigned.end() if assigned else 0 :].replace("\t", " "), yaml.BaseLoader)
    except yaml.YAMLError:
        return  # whoever loads the text reports that, or takes it as a plain string
    _check(root, f"{assigned[1]}." if assigned else "", origin, set())


def _check(node: yaml.Node | None, prefix: str, origin: str, seen: set[int]) -> None:
    if id(node) in seen:  # through an alias
        return
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check(item, prefix, origin, seen)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = f"{prefix}{key.value}", key.start_mark.line + 1
            if name in lines and key.value != "<<":
                first = f", first on line {lines[name]}" * (lines[name] != line)
                raise RunError(f"{origin}, line {line}: {name} is given twice{first}. Merge the two, or remove one.")
            lines[name] = line
            _check(value, f"{name}.", origin, seen)
