"""Whatever a name or a value holds, the command prints it as text and reads it back."""

import unicodedata

from tests.support.client import SCHEMA

ERASE_LINE = "\r\x1b[K"
# A name cannot hold an ASCII control character, and a value can.
NAME = "a\u202eb\u200b%s%n"
VALUE = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e\nowner=root"


def test_no_name_or_value_commands_a_terminal(cli):
    pair, inner = f"{NAME}={VALUE}", f"{NAME}.{NAME}"
    described = [pair, f"--comment={VALUE}"]
    lines = [
        ["metalake", "set", "default", *described],
        ["catalog", "set", "main", *described],
        ["namespace", "create", NAME, pair],
        ["table", "create", inner, f"{NAME}:long", pair],
        ["view", "create", f"{inner}v", VALUE, f"{NAME}:long", pair],
        ["fileset", "create", inner, *described],
        ["model", "create", inner, *described],
        ["model-version", "create", inner, "s3://b/m", *described],
        ["model-version", "list", inner],
        ["table", "schema", inner],
        ["view", "show", f"{inner}v"],
        ["metalake", "show", "default"],
        ["catalog", "show", "main"],
        ["metalake", "list"],
        ["namespace", "list"],
        ["namespace", "show", NAME],
    ]
    for noun in ("table", "fileset", "model"):
        lines += [[noun, "list", "--details"], [noun, "show", inner]]
    for noun in ("role", "user", "group", "tag"):
        lines += [[noun, "create", NAME], [noun, "set", NAME, *described]]
        lines += [[noun, "list"], [noun, "show", NAME], [noun, "show", NAME, "--json"]]
    lines += [
        ["tag", "attach", NAME, f"table:{inner}"],
        ["tag", "find", NAME],
        ["grant", "allow", NAME, f"table:{inner}", "SELECT_TABLE"],
        ["grant", "list"],
        ["object", "show", f"table:{inner}"],
        ["table", "drop", inner],
        ["undrop", "list"],
        ["undrop", "restore", inner],
    ]
    mistakes = [["table", "show", f"{inner}x"], ["table", NAME], ["table", f"--{NAME}"]]
    for line in lines + mistakes:
        shown = cli.on_terminal("", *line).replace(ERASE_LINE, "")
        assert shown.startswith("growler ") == (line in mistakes), shown
        assert "\\u202e" in shown or line[1] in ("set", "create"), shown
        obeyed = {each for each in shown if unicodedata.category(each) in ("Cc", "Cf")}
        assert obeyed == {"\n"}, line
    assert cli.json("table show", inner)["properties"][NAME] == VALUE


def test_a_values_second_line_cannot_pass_for_a_property(cli):
    cli("namespace create n", "a=1\nb=2", "c=3")
    lines = cli("namespace show n").splitlines()
    first, second, third = (
        next(line.index(text) for line in lines if text in line) for text in ("a=1", "b=2", "c=3")
    )
    assert first == third < second


def test_a_printed_name_is_read_back(cli, client):
    pieces = ["v1.2", "a:b", 'say "hi"', "-x", "größe", "$(id);'"]
    for piece in pieces:
        client.CreateNamespace(namespace=[piece, piece])
        table = {"namespace": [piece, piece], "name": piece}
        client.CreateTable(table=table, definition={"schema": SCHEMA})
    shown = [cli.json("table show", name) for name in cli("table list").splitlines()[1:]]
    assert sorted((each["namespace"], each["name"]) for each in shown) == sorted(
        ([piece, piece], piece) for piece in pieces
    )


def test_columns_line_up_after_wide_characters(cli):
    cli("tag create 注文表 --comment x")
    cli("tag create abcdefg --comment y")
    _, narrow, wide = cli("tag list").splitlines()
    assert (narrow[:9], wide[:6]) == ("abcdefg  ", "注文表   ")
    assert narrow[9].isdigit()
    assert wide[6].isdigit()


def test_progress_is_drawn_on_a_terminal_and_then_erased(sales):
    drawn, _, rest = sales.on_terminal("table list").rpartition(ERASE_LINE)
    assert f"{ERASE_LINE}Found 1 " in drawn
    assert rest == sales("table list") == "NAME\nmain.sales.orders\n"
