"""What `help` shows: short signatures, and docstrings with the parts that selectors share."""

import inspect
import re
from typing import TypeVar

_Public = TypeVar("_Public")
_HEADING = re.compile(r"\n\n(\w[\w ]*)\n-+\n")


def plain_signature(public: _Public) -> _Public:
    """Leave the types out of the signature of a function, or those of a class's own methods.

    Python spells out every alias there, which buries the names. The docstring gives the types, and
    the annotations stay for editors, type checkers and `typing.get_type_hints`.
    """
    members = vars(public) if inspect.isclass(public) else {"function": public}
    for name, member in members.items():
        if inspect.isfunction(member) and (name == "__init__" or not name.startswith("_")):
            parameters = inspect.signature(member).parameters.values()
            plain = [each.replace(annotation=each.empty) for each in parameters]
            vars(member)["__signature__"] = inspect.Signature(plain)
    return public


def with_shared_help(own: str, *shared: str | None) -> str:
    """A numpydoc docstring, then the attributes and other parameters of its own and of `shared`."""
    summary, sections = _split(own)
    for title in ("Attributes", "Other Parameters"):
        parts = [sections.pop(title, ""), *(_split(each)[1].get(title) for each in shared)]
        sections[title] = "\n".join(filter(None, parts))
    titled = (f"{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items())
    return "\n\n".join([summary, *titled])


def _split(docstring: str | None) -> tuple[str, dict[str, str]]:
    """The text before the first heading, and each section by its title."""
    summary, *rest = _HEADING.split(inspect.cleandoc(docstring or ""))
    return summary, dict(zip(rest[::2], rest[1::2], strict=True))
