"""Reads a saved map or scorecard, and says what is wrong with one that cannot be read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from entropy_assets.errors import MapError
from entropy_assets.files import Location, as_path

MOST_MAP_BYTES = 1 << 30


def read_document(path: Location, kind: str) -> dict[str, Any]:
    with loading(path, kind):
        file = as_path(path)
        if file.stat().st_size > MOST_MAP_BYTES:
            raise MapError(
                f"{path} is over the limit of {MOST_MAP_BYTES:,} bytes for a map. Check the path."
            )
        return dict(json.loads(file.read_bytes()))


@contextmanager
def loading(path: Location, kind: str) -> Iterator[None]:
    try:
        yield
    except MapError:
        raise
    except OSError as error:
        raise MapError(
            f"Cannot read the {kind.split()[-1]} {path}: {error.strerror}. Check the path."
        ) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise MapError(
            f"{path} is not {kind}, or is damaged ({_fault(error)}). Restore it or fit again."
        ) from error


def _fault(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return f"no {error}" if isinstance(error, KeyError) else str(error)
