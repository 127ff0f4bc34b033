"""Matches the columns that a spec names with those of a table."""

from entropy_assets.errors import DataError, OptionError
from entropy_assets.model import Spec
from entropy_assets.tables import Header, name_key

_MAY_ALSO_BE = {("key", "entity"), ("key", "time")}


def assign_roles(table: Header, spec: Spec) -> tuple[Spec, list[str]]:
    """The spec with its names spelled as the table spells them, and the features."""
    roles: dict[str, str] = {}
    for role, name in spec.roles():
        table.position(name, role)
        other, roles[name_key(name)] = roles.get(name_key(name), role), role
        if other not in (role, "carried column") and (other, role) not in _MAY_ALSO_BE:
            raise OptionError(f"{name!r} cannot be both the {other} and the {role}. Choose one.")
    # Two columns that share a name may both be excluded by it, and so keep it as given.
    exclude = [
        name if table.repeats(name) else table.resolve(name, "excluded column")
        for name in spec.exclude
    ]
    excluded = {name_key(name) for name in spec.exclude}

    if spec.features is None:
        candidates = [name for name in table.names if name_key(name) not in roles]
    else:
        candidates = list(spec.features)
        for name in candidates:
            if taken := roles.get(name_key(name)):
                raise OptionError(
                    f"{name!r} is the {taken}, so it cannot be a feature. Take it out of features."
                )
    features = list(
        dict.fromkeys(
            table.resolve(n, "feature") for n in candidates if name_key(n) not in excluded
        )
    )
    if not features:
        raise DataError(
            f"No column of {table.origin} is left to be a feature. Check features and exclude."
        )
    table.require_rows()

    columns = {
        table.resolve(name, "column in `columns`"): own
        for name, own in spec.columns.items()
        if not own.leaves
    }
    for name in columns.keys() - set(features):
        if name_key(name) in roles:
            raise OptionError(
                f"{name!r} is the {roles[name_key(name)]}, not a feature. Take it out of `columns`."
            )
    sets = spec.interactions
    if isinstance(sets, tuple):
        sets = tuple(
            dict.fromkeys(
                tuple(table.resolve(name, "interaction column") for name in names) for names in sets
            )
        )
        for members in sets:
            if len(set(members) & set(features)) < len(members):
                raise OptionError(
                    f"The interaction {list(members)} must name different features, none excluded."
                )
    joint = {name_key("_x_".join(own)): "_x_".join(own) for own in sets or () if sets != "auto"}
    for name in (name for name, own in spec.columns.items() if own.leaves):
        if name_key(name) not in joint:
            raise OptionError(f"{name!r} has leaves, so list its columns in interactions.")
        columns[joint[name_key(name)]] = spec.columns[name]
    named = {
        **{
            role: (name := getattr(spec, role)) and table.resolve(name)
            for role in ("target", "weight", "frequency", "time")
        },
        **{
            role: tuple(dict.fromkeys(map(table.resolve, getattr(spec, role))))
            for role in ("keys", "entity", "carry")
        },
        "features": spec.features and tuple(features),
        "exclude": tuple(dict.fromkeys(exclude)),
        "columns": columns,
        "interactions": sets,
    }
    return spec.model_copy(update=named), features
