"""The store's tables. A released migration never changes: append a new one."""

APPLICATION_ID = int.from_bytes(b"KUMI")

# A file's `user_version` is the number of these that it has been through.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE specs (
            hash TEXT PRIMARY KEY,
            json TEXT NOT NULL
        )""",
        """CREATE TABLE matches (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            uid TEXT NOT NULL UNIQUE,
            started TEXT NOT NULL,
            game TEXT NOT NULL,
            rules_version TEXT NOT NULL,
            seed INTEGER NOT NULL,
            spec TEXT NOT NULL REFERENCES specs,
            setup TEXT NOT NULL,
            first_row BLOB NOT NULL,
            frames INTEGER NOT NULL,
            checksum TEXT NOT NULL,
            clock TEXT NOT NULL,
            ending TEXT,
            winner INTEGER,
            rated INTEGER NOT NULL DEFAULT 0,
            detail TEXT NOT NULL DEFAULT ''
        )""",
        "CREATE INDEX unfinished_matches ON matches (id) WHERE ending IS NULL",
        """CREATE TABLE seats (
            match_id INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
            seat INTEGER NOT NULL,
            name TEXT NOT NULL,
            kind TEXT NOT NULL,
            source TEXT NOT NULL,
            version TEXT NOT NULL,
            view TEXT NOT NULL,
            character TEXT NOT NULL,
            game TEXT NOT NULL,
            taken_over INTEGER NOT NULL DEFAULT 0,
            outcome TEXT,
            PRIMARY KEY (match_id, seat)
        )""",
        "CREATE INDEX seats_by_agent ON seats (name, kind, source, outcome, game)",
        """CREATE TABLE chunks (
            match_id INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
            number INTEGER NOT NULL,
            frames INTEGER NOT NULL,
            rows BLOB NOT NULL,
            seats BLOB NOT NULL,
            console BLOB NOT NULL,
            PRIMARY KEY (match_id, number)
        )""",
        """CREATE TABLE snapshots (
            match_id INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
            frame INTEGER NOT NULL,
            data BLOB NOT NULL,
            PRIMARY KEY (match_id, frame)
        )""",
    ),
)
