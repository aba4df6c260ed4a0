"""A mapping on disk, so that matching a million rows by id takes no more memory than matching a thousand."""

import json
import sqlite3
import weakref
from typing import Any

from topicsum.common.errors import blame


class DiskTable:
    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)  # a temporary file, deleted on close
        self._database.execute("CREATE TABLE rows (key TEXT PRIMARY KEY, value TEXT)")
        weakref.finalize(self, self._database.close)

    def __setitem__(self, key: str, value: Any) -> None:
        with blame("the temporary folder", "cannot be written; make room, or set TMPDIR", sqlite3.OperationalError):
            self._database.execute("INSERT OR REPLACE INTO rows VALUES (?, ?)", (json.dumps(key), json.dumps(value)))

    def get(self, key: str) -> Any:
        found = self._database.execute("SELECT value FROM rows WHERE key = ?", (json.dumps(key),)).fetchone()
        return json.loads(found[0]) if found else None

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM rows").fetchone()[0])
