"""Settings declared once; CLI options, ROS parameters and their documentation follow from it."""

import dataclasses
import numbers
import typing
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hls_ros.errors import HlsError


def setting(
    default: Any,
    meaning: str,
    unit: str = "",
    within: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> Any:
    """Declare a field of a `Settings` class. A default of None means "not given"."""
    metadata = {"meaning": meaning, "unit": unit, "within": within, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Declaration:
    name: str
    kind: type
    default: Any
    meaning: str
    unit: str
    within: tuple[float, float] | None
    choices: tuple[str, ...]

    @property
    def allowed(self) -> str:
        if self.within:
            return f"{self.within[0]:g} to {self.within[1]:g} {self.unit}".strip()
        return " or ".join(self.choices) or self.unit

    @property
    def description(self) -> str:
        return f"{self.meaning} ({self.allowed})" if self.allowed else self.meaning

    def check(self, value: Any) -> Any:
        """Return the value as the declared type, or raise naming what is allowed."""
        if value is None and self.default is None:
            return None
        accepted = {float: numbers.Real, int: numbers.Integral}.get(self.kind, self.kind)
        if not isinstance(value, accepted) or isinstance(value, bool) != (self.kind is bool):
            raise HlsError(f"{self.name} must be of type {self.kind.__name__}, not {value!r}")
        value = self.kind(value)
        in_range = not self.within or self.within[0] <= value <= self.within[1]
        if not in_range or (self.choices and value not in (*self.choices, self.default)):
            raise HlsError(f"{self.name} must be {self.allowed}, not {value!r}")
        return value


@dataclass(frozen=True)
class Settings:
    """Base of frozen dataclasses whose fields come from `setting`; checks them on creation."""

    @classmethod
    def declarations(cls) -> Iterator[Declaration]:
        hints = typing.get_type_hints(cls)
        for field in dataclasses.fields(cls):
            kind = (typing.get_args(hints[field.name]) or (hints[field.name],))[0]
            yield Declaration(field.name, kind, field.default, **field.metadata)

    def __post_init__(self) -> None:
        for declared in self.declarations():
            object.__setattr__(self, declared.name, declared.check(getattr(self, declared.name)))


SettingsT = typing.TypeVar("SettingsT", bound=Settings)
