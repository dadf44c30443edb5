"""Fast, exact instance selection: keep the labelled rows that matter."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isel_rs._messages import IdentifierWarning as IdentifierWarning
    from isel_rs._messages import ScaleWarning as ScaleWarning
    from isel_rs.io import load as load

# Names are imported on first use, because importing scikit-learn takes longer than most selections.
_EXPORTS = {
    "_messages": "IdentifierWarning ScaleWarning",
    "io": "load",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULE_OF})
