"""Publishes an encoded table: draft, check, commit. What fails its checks is never seen."""

import hashlib
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from entropy_assets.checks import CheckReport
from entropy_assets.core.batches import Batch, check_encoded
from entropy_assets.core.snapshots import Snapshot
from entropy_assets.engines.opening import Engine
from entropy_assets.files import commit, draft_of, find_files, locked, sweep
from entropy_assets.model import EncodeReport
from entropy_assets.store import MapStore
from entropy_assets.tables import open_table, output_path


class Published(NamedTuple):
    report: EncodeReport
    checks: CheckReport
    digest: str | None  # of the table's bytes; None if a check failed, and nothing changed


def publish(
    batch: Batch,
    path: Path,
    engine: Engine,
    *,
    source: Snapshot | None = None,
    other_checks: CheckReport | None = None,
    promote_in: MapStore | None = None,
) -> Published:
    """The `source` must not have changed, and `other_checks` must have passed too.

    With `promote_in`, the batch's map also becomes that store's current one.
    """
    with draft_of(output_path(path, batch.rows.table)) as draft:
        report = batch.rows.write(batch.encoding(), draft)
        if source:
            source.verify()
        checks = check_encoded(batch.emap, draft, engine, report.rows)
        if other_checks is not None:
            checks += other_checks
        if not checks.success:
            return Published(report, checks, None)
        digest = _digest(draft)
        # Of two runs at once, the same one must win both the pointer and the table.
        with locked(path.parent) if promote_in else nullcontext():
            commit(draft, path)
            if promote_in:
                promote_in.promote(batch.emap.version, "passed its checks")
    sweep(path.parent, only_drafts=True)
    return Published(replace(report, path=path), checks, digest)


def stamp_of(path: Path) -> dict[str, Any]:
    """What encoding recorded in a published table."""
    return open_table(path).stamp()


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for part in find_files(path)[0]:
        with part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
