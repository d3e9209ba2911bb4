"""The store contract. A store's test file inherits the class that fits it, and has a fixture
`opened` that gives the store: see tests/interop/test_store_minio.py.
"""

import pytest

from tests.contract.store import Store, StoreError, Write

EVERY_BYTE = bytes(range(256))
WRITERS = 8
ROUNDS = 10


def sole_winner(store: Store, writes: list[Write]) -> tuple[bytes, str]:
    """The bytes and the version of the one write that was applied."""
    results = store.race(writes)
    outcomes = [result.outcome for result in results]
    assert sorted(outcomes) == ["applied"] + ["refused"] * (len(writes) - 1), results
    winner = outcomes.index("applied")
    return writes[winner].data, results[winner].version


class FileContract:
    """For every store: what table files need."""

    page_size = 1000
    awkward_keys: tuple[str, ...] = (
        "a b",
        "a+b",
        "a%20b",
        "100%",
        "k=v&x;y,z@",
        "what?#",
        "<'\"*$~>",
        "größe/表/🍺",
    )

    @pytest.fixture
    def objects(self, opened: Store) -> Store:
        return opened.fresh()

    @pytest.mark.parametrize("data", [b"", EVERY_BYTE, EVERY_BYTE * 4096], ids=len)
    def test_reads_what_was_created(self, objects: Store, data: bytes) -> None:
        assert objects.create("a/b", data).outcome == "applied"
        found = objects.read("a/b")
        assert (found.outcome, found.data) == ("found", data)
        assert objects.exists("a/b")

    def test_creates_only_once(self, objects: Store) -> None:
        objects.ensure("a", b"first")
        assert objects.create("a", b"second").outcome == "refused"
        objects.ensure("a", b"first")
        assert objects.read("a").data == b"first"

    def test_reads_from_an_offset(self, objects: Store) -> None:
        objects.ensure("a", b"abcde")
        for offset in (1, 4, 5, 6, 1000):
            found = objects.read("a", offset=offset)
            assert (found.outcome, found.data) == ("found", b"abcde"[offset:])

    def test_refuses_to_read_past_a_limit(self, objects: Store) -> None:
        objects.ensure("a", b"abcde")
        assert objects.read("a", limit=5).data == b"abcde"
        with pytest.raises(StoreError, match="LIMIT_EXCEEDED"):
            objects.read("a", limit=4)

    def test_a_missing_object_is_no_error(self, objects: Store) -> None:
        assert objects.read("a").outcome == "missing"
        assert objects.read("a", offset=3).outcome == "missing"
        assert not objects.exists("a")
        assert objects.names() == []
        objects.delete("a")

    def test_deletes_one_object(self, objects: Store) -> None:
        objects.ensure("a", b"1")
        objects.ensure("ab", b"2")
        objects.delete("a")
        assert objects.read("a").outcome == "missing"
        assert objects.names() == ["ab"]
        assert objects.create("a", b"3").outcome == "applied"

    def test_lists_a_folder_at_any_depth_and_not_its_neighbours(self, objects: Store) -> None:
        for key in ("t/a", "t/b/c/d", "t2/a", "t.x"):
            objects.ensure(key, b"x")
        assert objects.names("t") == objects.names("t/") == ["a", "b/c/d"]
        assert len(objects.names(limit=3)) == 3

    def test_lists_more_than_a_page(self, objects: Store) -> None:
        keys = [f"{number:04} +" for number in range(self.page_size + 3)]
        results = objects.race([Write("create", key, b"x") for key in keys])
        assert {result.outcome for result in results} == {"applied"}
        assert objects.names() == keys
        assert len(set(objects.names(limit=self.page_size + 1))) == self.page_size + 1

    def test_keys_are_literal(self, objects: Store) -> None:
        keys = [f"{key}/{key}" for key in self.awkward_keys]
        for key in keys:
            assert objects.create(key, key.encode()).outcome == "applied", key
        assert objects.names() == sorted(keys)
        for folder, key in zip(self.awkward_keys, keys, strict=True):
            assert objects.read(key).data == key.encode()
            assert objects.names(folder) == [folder]
            objects.delete(key)
        assert objects.names() == []


class _StateContract(FileContract):
    appendable = False

    def created(self, objects: Store, data: bytes) -> str:
        result = objects.create("root", data, appendable=self.appendable)
        assert result.outcome == "applied", result
        return result.version

    def replace(self, data: bytes, version: str) -> Write:
        return Write("replace", "root", data, version, appendable=self.appendable)

    def test_the_probe_finds_its_strategy_and_leaves_nothing(self, objects: Store) -> None:
        found = objects.probe()
        assert found.appends == self.appendable, found
        assert objects.names() == []

    def test_replaces_the_expected_version_only(self, objects: Store) -> None:
        first = self.created(objects, b"one")
        assert objects.read("root").version == first
        _, second = sole_winner(objects, [self.replace(b"two", first)])
        assert second != first
        for stale in (first, ""):
            assert objects.race([self.replace(b"bad", stale)])[0].outcome == "refused"
        assert objects.create("root", b"bad", appendable=self.appendable).outcome == "refused"
        found = objects.read("root")
        assert (found.data, found.version) == (b"two", second)
        assert objects.names() == ["root"]

    def test_does_not_replace_a_missing_object(self, objects: Store) -> None:
        version = self.created(objects, b"one")
        objects.delete("root")
        assert objects.race([self.replace(b"two", version)])[0].outcome == "refused"
        assert objects.names() == []

    def test_says_when_an_object_is_unchanged(self, objects: Store) -> None:
        first = self.created(objects, b"one")
        for offset in (0, 3):
            assert objects.read("root", offset=offset, unless=first).outcome == "unchanged"
        _, second = sole_winner(objects, [self.replace(b"one more", first)])
        tail = objects.read("root", offset=3, unless=first)
        assert (tail.outcome, tail.data, tail.version) == ("found", b" more", second)
        sole_winner(objects, [self.replace(b"1", second)])
        shrunk = objects.read("root", offset=8, unless=second)
        assert (shrunk.outcome, shrunk.data) == ("found", b"")
        objects.delete("root")
        assert objects.read("root", unless=second).outcome == "missing"

    def test_one_of_racing_creates_wins(self, objects: Store) -> None:
        for key in map(str, range(ROUNDS)):
            writes = [
                Write("create", key, b"%d" % n, appendable=self.appendable) for n in range(WRITERS)
            ]
            data, version = sole_winner(objects, writes)
            found = objects.read(key)
            assert (found.data, found.version) == (data, version)

    def test_one_of_racing_replaces_wins(self, objects: Store) -> None:
        version = self.created(objects, b"start")
        for turn in range(ROUNDS):
            writes = [self.replace(b"%d.%d" % (turn, n), version) for n in range(WRITERS)]
            data, version = sole_winner(objects, writes)
            found = objects.read("root")
            assert (found.data, found.version) == (data, version)


class SwapContract(_StateContract):
    """For a state store on which every write replaces the root."""


class AppendContract(_StateContract):
    """For a state store that appends."""

    appendable = True

    def test_appends_at_the_expected_version_and_length_only(self, objects: Store) -> None:
        first = self.created(objects, b"ab")
        second = objects.append("root", b"cd", first, 2)
        assert second.outcome == "applied" and second.version != first
        for version, offset in ((first, 2), (first, 4), (second.version, 2), (second.version, 5)):
            assert objects.append("root", b"x", version, offset).outcome == "refused"
        tail = objects.read("root", offset=2, unless=first)
        assert (tail.data, tail.version) == (b"cd", second.version)
        assert objects.read("root").data == b"abcd"

    def test_a_replace_of_equal_length_fences_appends(self, objects: Store) -> None:
        first = self.created(objects, b"ab")
        _, second = sole_winner(objects, [self.replace(b"cd", first)])
        assert objects.append("root", b"x", first, 2).outcome == "refused"
        assert objects.append("root", b"e", second, 2).outcome == "applied"
        assert objects.read("root").data == b"cde"

    def test_does_not_append_to_a_missing_object(self, objects: Store) -> None:
        version = self.created(objects, b"ab")
        objects.delete("root")
        assert objects.append("root", b"x", version, 2).outcome == "refused"
        assert objects.names() == []

    def test_one_of_racing_appends_and_replaces_wins(self, objects: Store) -> None:
        content = b"start"
        version = self.created(objects, content)
        for turn in range(ROUNDS):
            tails = [b"|%d.%d" % (turn, n) for n in range(WRITERS)]
            writes = [Write("append", "root", tail, version, len(content)) for tail in tails]
            writes[turn % WRITERS] = self.replace(content + b"|replaced", version)
            data, version = sole_winner(objects, writes)
            content = data if data.startswith(content) else content + data
            found = objects.read("root")
            assert (found.data, found.version) == (content, version)
