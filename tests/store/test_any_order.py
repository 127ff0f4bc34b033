"""Rule 8, whatever is fitted, promoted, scored or pruned, wherever it is killed or overtaken."""

from functools import cache, partial
from itertools import count
from uuid import uuid4

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import entropy_assets as ea
from entropy_assets.files import as_path, read_bytes
from entropy_assets.store import pointer
from tests.store.interruptions import interrupted
from tests.store.releases import SPEC, feed, read, release, score, version_of

FEEDS = {"a": feed(1), "b": feed(2), "c": feed(3), "broken": feed(4).assign(income=None)}
BATCH = feed(9)[:50].drop(columns="bad")
KILLS = st.none() | st.integers(1, 16)


@cache
def expected(name):
    """The map and the training table, from a fit that no store took part in."""
    return ea.fit_encode(FEEDS[name], SPEC)


def version(name):
    return name and expected(name)[0].version


class Operations(RuleBasedStateMachine):
    """The model is a few plain variables. A killed operation must leave them as before or after."""

    def __init__(self, new_root):
        super().__init__()
        self.root = new_root()
        self.store = ea.MapStore(self.root / "maps")
        self.names = {version(name): name for name in FEEDS} | {None: None}
        self.reigns, self.notes, self.barred = [None], [], set()
        self.fitted, self.pruned, self.scored, self.published = [], set(), {}, set()

    @property
    def current(self):
        return self.reigns[-1]

    def attempt(self, operation, kill):
        """Whether it ran to its end."""
        with interrupted(self.root, kill or float("inf")) as reached:
            operation()
        return not reached

    def promoted(self, name, note, is_certain):
        history = self.store.history().query("event == 'promoted'")
        if is_certain or len(history) > len(self.notes):
            self.reigns.append(name)
            self.notes.append((version(name), note))
            return True
        return False

    @rule(name=st.sampled_from(list(FEEDS)), is_automatic=st.booleans(), kill=KILLS)
    def fit(self, name, is_automatic, kill):
        def operation():
            release(self.store, FEEDS[name])
            if is_automatic:
                self.store.propose(version(name))

        ended = self.attempt(operation, kill)
        if ended:
            self.pruned.discard(name)
        if name not in self.fitted and (ended or self.store.path(version(name)).exists()):
            self.fitted.append(name)
        is_held = name == "broken" and self.current is not None
        if is_automatic and name != self.current and name not in self.barred and not is_held:
            self.promoted(name, "passed its checks", ended)

    @precondition(lambda self: self.fitted)
    @rule(pick=st.integers(0, 3), kill=KILLS)
    def promote(self, pick, kill):
        name, note = self.fitted[pick % len(self.fitted)], f"note {len(self.notes)}"
        ended = self.attempt(partial(self.store.promote, version(name), note), kill)
        earlier, by_age = self.reigns[1:], [self.names[own] for own in self.store.versions()]
        if self.promoted(name, note, ended) and earlier[-1:] != [name]:
            self.barred |= {own for own in earlier if by_age.index(own) > by_age.index(name)}
            while name in earlier and (own := earlier.pop()) != name:
                self.barred.add(own)
            self.barred.discard(name)

    @precondition(lambda self: self.current)
    @rule(month=st.sampled_from(["March", "April"]), anew=st.booleans(), kill=KILLS)
    def score(self, month, anew, kill):
        wanted = self.current if anew else self.scored.get(month, self.current)
        ended = self.attempt(partial(score, self.store, month, BATCH, anew and "current"), kill)
        path = self.store.root.scored(month)
        if ended or (path.exists() and version_of(path) == version(wanted)):
            self.scored[month] = wanted
            self.published.add((month, read_bytes(path)))

    @precondition(lambda self: self.fitted)
    @rule(kill=KILLS)
    def prune(self, kill):
        self.pruned |= set(self.fitted) - {self.current}
        self.attempt(self.store.prune, kill)

    @invariant()
    def the_current_version_governs(self):
        assert self.store.current_version() == version(self.current)
        if self.store.root.encoded.exists():
            assert version_of(self.store.root.encoded) == version(self.current)
            assert read(self.store.root.encoded).equals(expected(self.current)[1])
        else:
            assert self.current is None or self.current in self.pruned

    @invariant()
    def nothing_is_lost(self):
        promoted = self.store.history().query("event == 'promoted'")
        assert list(zip(promoted["version"], promoted["detail"], strict=True)) == self.notes
        assert set(self.store.versions()) == set(map(version, self.fitted))
        for name in set(self.fitted) - self.pruned:
            assert read(self.store.table(version(name))).equals(expected(name)[1])
            assert self.store.root.report(version(name)).exists()
        for month, name in self.scored.items():
            assert read(self.store.root.scored(month)).equals(ea.encode(expected(name)[0], BATCH))
        for month, content in self.published:
            kept = self.root.glob(f"kept/scored/{month}/[!.]*.parquet")
            assert content in map(read_bytes, [self.store.root.scored(month), *kept])


@pytest.fixture(params=["folder", pytest.param("bucket", marks=pytest.mark.xdist_group("s3"))])
def new_root(request, tmp_path, monkeypatch):
    if request.param == "folder":
        return lambda: tmp_path / uuid4().hex
    request.getfixturevalue("s3_server")
    monkeypatch.setattr(pointer, "SECONDS_TO_LAND", 0)
    as_path(bucket := f"s3://tests-{uuid4().hex[:8]}").fs.mkdir(bucket)
    return lambda: as_path(bucket) / uuid4().hex


def test_rule_8_holds_in_any_order(new_root):
    examples, steps = (3, 12) if hasattr(new_root(), "fs") else (12, 25)
    run_state_machine_as_test(
        partial(Operations, new_root),
        settings=settings(
            max_examples=examples, stateful_step_count=steps, phases=[Phase.generate]
        ),
    )


def test_a_rollback_killed_at_each_write_happens_whole_or_not_at_all(new_root):
    store = ea.MapStore((root := new_root()) / "maps")
    old, new = (release(store, FEEDS[name]) for name in "ab")
    outcomes = []
    for nth in count(1):
        store.promote(new)
        with interrupted(root, nth) as reached:
            store.promote(old, f"back {nth}")
        outcomes.append(store.current_version())
        assert version_of(store.root.encoded) == outcomes[-1]
        assert (f"back {nth}" in set(store.history()["detail"])) == (outcomes[-1] == old)
        if not reached:
            break
    assert outcomes == sorted(outcomes, key=[new, old].index)
    assert min(outcomes.count(new), outcomes.count(old)) >= 2


def test_a_rollback_is_never_undone_by_a_refit_that_it_overtakes(new_root):
    for nth in count(1):
        store = ea.MapStore((root := new_root()) / "maps")
        old, rejected, later = (release(store, FEEDS[name]) for name in "abc")
        for each in (old, rejected, later):
            store.propose(each)
        # The data has returned to the second feed, which nobody has rejected yet.
        with interrupted(root, nth, partial(store.promote, old, "stop")) as reached:
            store.propose(rejected)
        if not reached:
            break
        assert store.current_version() == version_of(store.root.encoded) == old
        assert store.history()["detail"].iloc[-1] == "stop"
    assert nth > 3


def test_prune_never_takes_the_table_of_a_version_promoted_meanwhile(new_root):
    store = ea.MapStore((root := new_root()) / "maps")
    for nth in count(1):
        old, new = (release(store, FEEDS[name]) for name in "ab")
        store.promote(new)
        had_table = []

        def roll_back(old=old, had_table=had_table):
            store.promote(old)
            had_table.append(store.root.encoded.exists())

        with interrupted(root, nth, roll_back) as reached:
            store.prune()
        if not reached:
            break
        assert [store.root.table(old).exists()] == had_table
    assert nth > 2


def test_of_two_runs_that_score_a_new_month_the_first_to_finish_sets_its_version(new_root):
    store = ea.MapStore((root := new_root()) / "maps")
    old, new = (release(store, FEEDS[name]) for name in "ab")
    store.promote(old)
    with interrupted(root, 1, lambda: (store.promote(new), score(store, "March", BATCH))):
        assert score(store, "March", BATCH).report.version == new
    assert version_of(store.root.scored("March")) == new
