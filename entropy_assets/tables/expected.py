"""What the options and the map tell a reader about a table, before it is opened."""

from dataclasses import dataclass
from functools import cached_property

from entropy_assets.model import EntropyMap, Spec
from entropy_assets.spelling import ValueType, name_key


@dataclass(frozen=True)
class Expected:
    """With `emap`, the table is a batch. Names are matched in any letter case."""

    spec: Spec
    emap: EntropyMap | None = None

    @property
    def fixes_types(self) -> bool:
        """Of the carried columns. Maps of formats 1 and 2 do not."""
        return self.emap is not None and self.emap.format_version >= 3

    def is_target(self, name: str) -> bool:
        return _is_among(name, self.spec.target)

    def is_counted(self, name: str) -> bool:
        """Whether it is carried, and yet read for its meaning."""
        return _is_among(name, self.spec.target, self.spec.frequency)

    def is_key(self, name: str) -> bool:
        return _is_among(name, *self.spec.keys, *self.spec.entity)

    def is_carried(self, name: str) -> bool:
        return _is_among(name, *self.spec.identifying)

    def fitted_type(self, name: str) -> ValueType | None:
        """None at fit, and for a column that the map does not know."""
        return self._types.get(name_key(name))

    def labels(self, name: str) -> dict[str, str]:
        """The value labels of the fit, by code."""
        if self.emap and self.is_target(name):
            return self.emap.written.class_labels
        fitted = self.emap.written.labels if self.emap else {}
        return next((own for column, own in fitted.items() if _is_among(name, column)), {})

    def special_codes(self, name: str) -> list[str]:
        named = (own for column, own in self.spec.columns.items() if _is_among(name, column))
        return [code for own in named for part in own.special_codes(name).values() for code in part]

    @cached_property
    def _types(self) -> dict[str, ValueType]:
        if self.emap is None:
            return {}
        types = {own.column: own.type for lookup in self.emap.lookups for own in lookup.axes}
        for name in self.spec.carried if self.fixes_types else ():
            stored = self.emap.written.carried.get(name, "text")
            is_moment = stored.startswith(("date", "timestamp"))
            types[name] = "text" if stored == "text" else "datetime" if is_moment else "number"
        return {name_key(name): own for name, own in types.items()}


NOTHING = Expected(Spec())


def _is_among(name: str, *names: str | None) -> bool:
    return name_key(name) in (name_key(own) for own in names if own)
