"""The text of dbc/eel.dbc."""

from cantools.database.can import Database, Node
from cantools.database.can.formats.dbc import DbcSpecifics

from eelbot.protocol.choices import FAULT, RESULT
from eelbot.protocol.frames import FRAMES, numbers_of

_SENDERS = {
    "Operator": "The console or a script, through the link or on bus 2.",
    "Head": "The supervisor in the head.",
    "Nodes": "The boards in the vertebrae. Each sends only the frames that carry its numbers.",
}


def dbc_text() -> str:
    messages = [frame.message(number) for frame in FRAMES for number in numbers_of(frame)]
    nodes = [Node(name, comment) for name, comment in _SENDERS.items()]
    tables = {
        f"{table.name}_{part}": dict(enumerate(getattr(reason, part) for reason in table.reasons))
        for table in (FAULT, RESULT)
        for part in ("cause", "remedy")
    }
    specifics = DbcSpecifics(value_tables=tables)  # type: ignore[arg-type]
    database = Database(messages, nodes, version="1", dbc_specifics=specifics)
    return database.as_dbc_string(sort_signals=None).replace("\r\n", "\n").rstrip() + "\n"
