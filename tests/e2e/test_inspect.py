"""`growler inspect`. What it decodes is compared with Python's protobuf library."""

import gzip
import json
import os
import re
import uuid

import pytest

from tests.support import protos
from tests.support.client import new_table
from tests.support.growler import VENDOR_FLAGS, run_growler
from tests.support.inspection import (
    FORMAT1,
    FULL_ROOT,
    encode,
    every_field,
    inspect,
    large_root,
    make_object,
    page_bytes,
    put_entry,
    report,
)
from tests.support.leaks import holds
from tests.support.mocks.aws import Aws
from tests.support.mocks.objects import Stored
from tests.support.roots import FRAME_HEADER, HEADER, parse_root, root_path

MIB = 1 << 20
FIXTURES = sorted(path for path in FORMAT1.rglob("*") if path.is_file())
ENCODED = {"Segment.log": "Frame", "PackedTable.version": "RelationVersion"}
NAMES = ["first", "second", "third"]
SMALL = make_object(
    encode("Checkpoint", next_entry_id=2, entries=[{"id": 1, "comment": "start"}]),
    [put_entry(id=2 + number, name=name) for number, name in enumerate(NAMES)],
)
SECRET = "correct-horse-battery-staple"


@pytest.fixture
def save(tmp_path):
    def write(data):
        (tmp_path / "object").write_bytes(data)
        return tmp_path / "object"

    return write


def flipped(data, offset, bits=0xFF):
    return data[:offset] + bytes([data[offset] ^ bits]) + data[offset + 1 :]


def values(found, name):
    return [field.get("value") for field in every_field(found) if field["name"] == name]


def damage(found):
    return [(each["offset"], each["message"]) for each in found["damage"]]


def check_places(holder, start, end):
    """Fields follow one another with no gap, up to the end of what holds them."""
    for field in holder["fields"]:
        assert start is None or field["offset"] == start
        start = field["offset"] + field["size"]
        if "fields" in field:
            assert field["fields"][0]["offset"] >= field["offset"]
            check_places(field, None, start)
    assert start == end or (start < end and "cut short" in holder["damage"]) or end < HEADER.size


def expected_value(declared, value):
    if declared.type == declared.TYPE_ENUM:
        return declared.enum_type.values_by_number[value].name
    if declared.type == declared.TYPE_FIXED64:
        return f"0x{value:016x}"
    if declared.name.endswith("key_metadata"):
        return None
    if declared.name == "gzip":
        text = gzip.decompress(value).decode()
        return json.loads(re.sub(r'(key-metadata":)"[^"]*"', r'\1"(hidden)"', text))
    if declared.type == declared.TYPE_BYTES:
        return str(uuid.UUID(bytes=value)) if declared.name.endswith("uuid") else value.hex()
    return value


def check_message(kind, holder, data):
    """Python must find, in just the bytes that a field is said to have, just that field."""
    stored = protos.messages("growler.format.v1")
    for field in holder.get("fields", []):
        declared = kind.DESCRIPTOR.fields_by_name[field["name"]]
        alone = kind.FromString(data[field["offset"] :][: field["size"]])
        assert [each for each, _ in alone.ListFields()] in ([declared], [])
        value = getattr(alone, declared.name)
        encoded = ENCODED.get(f"{kind.DESCRIPTOR.name}.{declared.name}")
        if encoded:
            check_message(getattr(stored, encoded), field, data)
        elif declared.message_type:
            check_message(declared.message_type._concrete_class, field, data)
        elif field["type"] == "packed" and isinstance(value, bytes):
            assert "".join(each["value"] for each in field["fields"]) == value.hex()
        elif field["type"] == "packed":
            expected = [expected_value(declared, each) for each in value]
            assert [each["value"] for each in field["fields"]] == expected
        else:
            [value] = value if "index" in field else [value]
            assert field.get("value") == expected_value(declared, value) or value == b""


@pytest.mark.parametrize(
    "path", FIXTURES, ids=lambda path: f"{path.parent.name[:8]}/{path.name[:29]}"
)
def test_every_field_of_format_1_has_its_value_and_its_place(path):
    stored = protos.messages("growler.format.v1")
    data = path.read_bytes()
    found = report(path)
    check_places(found, 0, len(data))
    assert sum(found["space"].values()) == found["size"] == len(data)
    header, body, *frames = found["fields"]
    _, reader, writer, kind, owner, incarnation, generation, size, *sums = HEADER.unpack_from(data)
    assert [each["value"] for each in header["fields"]] == [
        *("GROWLER\n", reader, writer, kind),
        *(str(uuid.UUID(bytes=each)) for each in (owner, incarnation)),
        *(generation, size),
        *(f"0x{each[::-1].hex()}" for each in sums),
    ]
    check_message(getattr(stored, body["type"]), body, data)
    for frame in frames:
        check_message(stored.Frame, frame["fields"][1], data)
    if kind != 3:
        root = parse_root(data)
        assert [frame["offset"] for frame in frames] == root.offsets
        assert (found["frame_count"], found["record_count"]) == (len(frames), len(root.records))
        assert found["space"]["framing"] == HEADER.size + FRAME_HEADER.size * len(frames)
    assert re.search(rf"\n{found['kind']}: {len(data)} bytes, .*, no damage\n$", inspect(path))


def test_every_kind_of_object_is_named():
    segments = {f"{kind} segment" for kind in ("directory", "table", "log", "key")}
    assert {report(path)["kind"] for path in FIXTURES} == {"registry", "root", *segments}


def test_the_text_explains_numbers_and_inflates_metadata(save):
    entry = {"id": 7, "name": "sales", "create_time_ms": 1900000000250}
    text = inspect(
        save(make_object(encode("Checkpoint", entries=[entry], versions=[{"entry_id": 7}])))
    )
    assert "create_time_ms: 1900000000250  (2030-03-17T17:46:40Z)\n" in text
    assert "entry_id: 7  (sales)\n" in text
    text = inspect(FULL_ROOT)
    assert re.search(r"(?m)^ +12 +4 +kind: 2  \(root\)$", text)
    assert re.search(r"numbers\[\d+\]: 3  \(added-records\)\n", text)
    assert re.search(r'gzip\n +\{\n +"format-version": 2,\n', text)


def test_every_truncation_shows_what_is_left(save):
    ends = [*parse_root(SMALL).offsets, len(SMALL)]
    for size in range(len(SMALL)):
        found = report(save(SMALL[:size]), damaged=size not in ends)
        check_places(found, 0, size)
        assert sum(found["space"].values()) == size
        whole = [name for name, end in zip(NAMES, ends[1:], strict=True) if end <= size]
        assert values(found, "name")[: len(whole)] == whole
        if size not in ends:
            [(offset, message)] = damage(found)
            assert re.search("cut short|only", message)
            assert max([0, *(end for end in ends if end <= size)]) <= offset <= size
            assert ("never acknowledged" in message) == (size > ends[0])


@pytest.mark.parametrize("bits", [0x01, 0xFF])
def test_every_flipped_byte_is_placed_and_spares_the_other_frames(save, bits):
    frames = parse_root(SMALL).offsets
    starts = sorted([0, HEADER.size, *frames, *(each + FRAME_HEADER.size for each in frames)])
    for offset in range(len(SMALL)):
        found = report(save(flipped(SMALL, offset, bits)), damaged=True)
        check_places(found, 0, len(SMALL))
        assert found["kind"] == "root"
        assert damage(found)[0][0] == max(start for start in starts if start <= offset)
        assert all(
            at < min([len(SMALL), *(f for f in frames if f > offset)]) for at, _ in damage(found)
        )
        assert [frame["offset"] for frame in found["fields"][2:]] == frames
        for name, frame in zip(NAMES, found["fields"][2:], strict=True):
            body = frame["fields"][1]
            if not body["offset"] <= offset < body["offset"] + body["size"]:
                assert values(frame, "name") == [name]


def test_the_text_names_the_damage_and_its_offset(save):
    body = parse_root(SMALL).offsets[1] + FRAME_HEADER.size
    name = SMALL.index(b"second")
    text = inspect(save(flipped(SMALL, name)), damaged=True)
    assert 'name: "?econd"' in text and 'name: "third"' in text
    assert text.endswith(
        "3 frames, 3 records, damaged\n"
        f"DAMAGE at offset {body}, in frames[1]: its body's checksum does not match\n"
        f"DAMAGE at offset {name - 2}, in frames[1]: `name` is not UTF-8 text, or holds a NUL\n"
    )


def test_frames_that_are_lost_moved_or_wiped(save):
    first, second, third = parse_root(SMALL).offsets
    found = report(save(SMALL[:second] + SMALL[third:]), damaged=True)
    assert damage(found) == [(second, "frames[1]: it follows position 2, not 1")]

    found = report(save(SMALL[:second] + b"junk" + SMALL[second:]), damaged=True)
    assert damage(found) == [(second, "frames[1]: stray bytes come before it")]
    assert values(found, "name") == NAMES

    other = make_object(b"", [put_entry(name="other")])
    found = report(save(SMALL[:first] + other[HEADER.size :]), damaged=True)
    assert damage(found) == [(first, "frames[0]: it names another predecessor")]

    found = report(save(bytes(second) + SMALL[second:]), damaged=True)
    assert damage(found)[0] == (0, "header: it does not begin with GROWLER")
    assert values(found, "name") == NAMES[1:]


def test_a_damaged_segment(save):
    segment = make_object(encode("Segment", log=[put_entry(name="logged")]), kind=3)
    found = report(save(flipped(segment, 12, 1)), damaged=True)
    assert (found["kind"], values(found, "name")) == ("log segment", ["logged"])
    found = report(save(segment + b"more"), damaged=True)
    assert damage(found) == [(len(segment), "segment: bytes follow its end")]


def test_a_later_format_is_shown_as_far_as_it_is_known(save):
    found = report(save(make_object(b"\xf8\x07\x2a\x08\x07", version=2)), damaged=True)
    assert (values(found, "127"), values(found, "position")) == ([42], [7])
    assert "upgrade Growler" in damage(found)[0][1]
    assert damage(found)[1] == (
        HEADER.size,
        "checkpoint: Checkpoint has a field 127, which this release does not know",
    )


def test_the_list_of_damage_has_an_end(save):
    found = report(save(make_object(b"\xf8\x07\x2a" * 1500)), damaged=True)
    assert (found["damage_count"], len(found["damage"])) == (1500, 1000)


def test_a_name_cannot_drive_the_terminal(save):
    name = 'a"\x1b[2J\x9b\n\u202eDAMAGE\\'
    version = {"entry_id": 1, "full": {"gzip": gzip.compress(json.dumps({name: name}).encode())}}
    path = save(
        make_object(encode("Checkpoint", entries=[{"id": 1, "name": name}], versions=[version]))
    )
    assert r'name: "a\"\u001b[2J\u009b\n\u202eDAMAGE\\"' in inspect(path)
    assert (values(report(path), "name"), values(report(path), "gzip")) == ([name], [{name: name}])
    for flags in [(), ("--json",)]:
        assert re.fullmatch(r"[ -~\n]*", inspect(path, *flags))


def all_output(path, damaged=False):
    forms = [inspect(path, *flags, damaged=damaged) for flags in [(), ("--json",), ("--html",)]]
    return [*(form.encode() for form in forms), page_bytes(forms[-1])]


@pytest.mark.parametrize("codec", ["structural", "gzip"])
def test_no_secret_is_shown_of_a_running_catalog(client, store, codec):
    client.configure({"inline": "true", "inline.tm.codec": codec})
    client.UpdateCatalog(properties={"set": {"db-password": SECRET}})
    client.CreateNamespace(namespace=["db"])
    properties = {"s3.secret-access-key": SECRET, "colour": "a plain value of a property"}
    client.commit({"create_table": new_table("db.t", properties=properties)})
    data = root_path(store).read_bytes()
    root = parse_root(data)
    entries = [change.put for record in root.records for change in record.directory]
    [sealed] = {entry.properties.get("db-password") for entry in entries} - {None}
    start, box = sealed.rsplit(":", 1)
    compressed = [each.full.gzip for record in root.records for each in record.versions]
    clear = compressed[-1] if codec == "gzip" else SECRET.encode()
    assert holds([data], [clear]) and holds([data], [box.encode()])

    output = all_output(root_path(store))
    assert not holds(output, [SECRET.encode(), clear, box[:24].encode()])
    assert f'value: "{start}:"  (hidden)'.encode() in output[0]
    assert all(holds([form], [properties["colour"].encode()]) for form in output[:3])


def test_damage_does_not_uncover_a_secret(save):
    box = "Zm9yIHRoZSB2ZW5kb3IgYWxvbmU"
    sealed = put_entry(
        properties={"token": f"growler-sealed:1:{'0' * 16}:{box}"}, create_time_ms=300
    )
    data = make_object(
        b"", [sealed, put_entry(id=1, properties={"password": SECRET}, creator="me")]
    )
    # Nothing tells that a value in clear is a secret once its own name or length is damaged.
    own = range(data.index(b"password") - 2, data.index(SECRET.encode()))
    for offset in set(range(HEADER.size, len(data))) - set(own):
        page = inspect(save(flipped(data, offset, 0x08)), "--html", damaged=True)
        parts = [each.encode() for text in (box, SECRET) for each in (text[:16], text[-16:])]
        assert not holds([page.encode(), page_bytes(page)], parts), offset
    found = report(save(flipped(data, data.index(b"token"))), damaged=True)
    assert values(found, "create_time_ms") == [300]


def test_secrets_in_keys_and_in_json_are_hidden(save):
    changes = [
        {"add_encryption_key": {"encrypted_key_metadata": SECRET}},
        {"add_list": {"added": [{"entry": {"key_metadata": SECRET.encode()}}]}},
        {"set_other_json": json.dumps({"extra": [{"password": SECRET}]})},
    ]
    versions = [{"full": {"structural": {"changes": changes}}}]
    path = save(make_object(encode("Checkpoint", versions=versions)))
    assert not holds(all_output(path), [SECRET.encode()])
    assert sum("hidden" in field for field in every_field(report(path))) == len(changes)


@pytest.mark.parametrize("flags", [(), ("--json",), ("--html",)])
def test_another_kind_of_file_is_not_shown(save, flags):
    result = run_growler("inspect", *flags, str(save(SECRET.encode() * 10)))
    assert (result.returncode, result.stdout) == (1, "")
    assert "does not begin with GROWLER" in result.stderr and SECRET not in result.stderr


def test_a_url_is_read_through_the_vendor():
    with Aws() as aws:
        bucket = aws.new_bucket()

        def run(key):
            url = f"S3://{bucket}/{key}"
            return run_growler("inspect", url, *VENDOR_FLAGS, environment=aws.environment)

        segment = next(path for path in FIXTURES if path.parent.name == "segments")
        paths = [FORMAT1 / "registry", FULL_ROOT, segment]
        places = {f"lake/{path.relative_to(FORMAT1)}": path for path in paths}
        for key, path in {**places, "kept/a copy": FULL_ROOT, "copy": FULL_ROOT}.items():
            aws.buckets[bucket][key] = Stored(path.read_bytes())
            result = run(key)
            assert (result.returncode, result.stdout) == (0, inspect(path)), result.stderr
        missing = run("other/registry")
        assert missing.returncode != 0 and "does not exist" in missing.stderr
        assert {request.method for request in aws.requests} == {"GET"}


def test_a_file_by_any_name(tmp_path):
    odd = tmp_path / "a #copy? é"
    odd.write_bytes(SMALL)
    (tmp_path / "link").symlink_to(odd)
    for name in [tmp_path / "link", os.path.relpath(odd), f"file://{odd}"]:
        assert inspect(name) == inspect(odd)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give one FILE or URL"),
        (["--json", "--html", FULL_ROOT], "--json cannot go with --html"),
        ([FORMAT1], "is not a plain file: give a store's `registry`"),
        ([FORMAT1 / "absent"], "No such file"),
        (["s3://bucket"], "names no object"),
    ],
)
def test_a_mistake_is_explained(arguments, message):
    result = run_growler("inspect", *map(str, arguments))
    assert result.returncode != 0 and result.stdout == "" and message in result.stderr


@pytest.mark.parametrize(("flags", "limit"), [((), 256), (("--html",), 16)])
def test_a_file_past_the_limit_is_refused(save, flags, limit):
    path = save(SMALL)
    os.truncate(path, limit * MIB + 1)
    result = run_growler("inspect", *flags, str(path))
    assert result.returncode != 0 and result.stdout == ""
    assert f"larger than the limit of {limit} MiB" in result.stderr


def test_a_large_root_is_decoded_to_its_end(save):
    text = inspect(save(large_root(2 * MIB)))
    assert 'name: "the last"' in text and text.endswith("no damage\n")


def test_metadata_past_the_limit_stays_compressed(save):
    documents = [b'{"a":"%s"}' % (b"a" * 16 * MIB), b'{"b":1}']
    versions = [{"full": {"gzip": gzip.compress(each)}} for each in documents]
    found = report(save(make_object(encode("Checkpoint", versions=versions))))
    large, small = (field for field in every_field(found) if field["name"] == "gzip")
    assert "value" not in large and "past the limit" in large["note"]
    assert small["value"] == {"b": 1}
