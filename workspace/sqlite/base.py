"""Django's SQLite backend, with a prompt and fair wait for the write lock.

SQLite's own wait backs off to one try in 100 ms, so a reviewer would keep missing the gaps between an import's
batches. Here one thread of a process tries every millisecond, and the others queue behind it. While the lock is with
another thread of the process, it waits for word instead: each try would take the interpreter from that thread.
"""

import sqlite3
import threading
import time

from django.db.backends.sqlite3 import base

RETRY_SECONDS = 0.001
# In case no word comes, as from a connection that was closed inside its transaction.
WAIT_FOR_WORD_SECONDS = 0.05

_turnstile = threading.Lock()
_no_thread_writes = threading.Event()
_no_thread_writes.set()


class DatabaseWrapper(base.DatabaseWrapper):
    def commit(self) -> None:
        super().commit()
        _no_thread_writes.set()

    def rollback(self) -> None:
        super().rollback()
        _no_thread_writes.set()

    def _start_transaction_under_autocommit(self) -> None:
        patience = self.settings_dict["OPTIONS"]["timeout"]
        deadline = time.monotonic() + patience
        self.connection.execute("PRAGMA busy_timeout = 0")
        try:
            with _turnstile, self.wrap_database_errors:
                while not self._try_to_begin(last_try=time.monotonic() > deadline):
                    if _no_thread_writes.is_set():
                        time.sleep(RETRY_SECONDS)
                    else:
                        _no_thread_writes.wait(WAIT_FOR_WORD_SECONDS)
                _no_thread_writes.clear()
        finally:
            self.connection.execute(f"PRAGMA busy_timeout = {int(patience * 1000)}")

    def _try_to_begin(self, *, last_try: bool) -> bool:
        try:
            # Without IMMEDIATE, a transaction that reads and then writes fails instead of waiting its turn.
            self.connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if last_try or not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            return False
        return True
