"""Which encoding a file's text is in, where neither the file nor the user says."""

import re
from pathlib import Path

import charset_normalizer
from charset_normalizer.utils import iana_name

from entropy_assets.progress import log


def encoding_of(content: bytes, at_fit: str | None, origin: Path) -> str:
    """The first that fits counts. By its looks, a short file of symbols would pass for another."""
    tried = ["utf_8", "utf_16", iana_name(at_fit or "cp1252", strict=False)]
    valid = charset_normalizer.from_bytes(
        content, cp_isolation=tried, threshold=float("inf"), preemptive_behaviour=False
    )
    encoding = min((each.encoding for each in valid), key=tried.index, default="utf_8")
    if encoding == "cp1252" and not at_fit and (found := re.search(rb"[\x80-\xff]", content)):
        around = content[max(found.start() - 10, 0) : found.end() + 10].decode(encoding)
        log.warning(
            "%s is not in UTF-8, and is read as Windows-1252, in which it holds %r. "
            "If that is garbled, set encoding.",
            origin,
            around,
        )
    return encoding
