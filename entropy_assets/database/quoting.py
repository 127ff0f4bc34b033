"""Names and text in standard SQL, for the few places where a value cannot be bound."""


def quoted(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, 2 * mark) + mark


def string_literal(text: str) -> str:
    return quoted(text, "'")
