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
            day TEXT NOT NULL,
            game TEXT NOT NULL,
            rules_version TEXT NOT NULL,
            seed INTEGER NOT NULL,
            spec TEXT NOT NULL REFERENCES specs,
            frames INTEGER NOT NULL,
            checksum TEXT NOT NULL,
            clock TEXT NOT NULL,
            ending TEXT,
            winner INTEGER,
            rated INTEGER NOT NULL DEFAULT 0,
            detail TEXT NOT NULL DEFAULT '',
            parent TEXT,
            parent_frame INTEGER,
            imported INTEGER NOT NULL DEFAULT 0,
            starred INTEGER NOT NULL DEFAULT 0,
            size INTEGER NOT NULL DEFAULT 0,
            deleted TEXT
        )""",
        "CREATE INDEX branches ON matches (parent) WHERE parent IS NOT NULL",
        "CREATE INDEX deleted_matches ON matches (deleted) WHERE deleted IS NOT NULL",
        "CREATE INDEX unfinished_matches ON matches (id) WHERE ending IS NULL",
        """CREATE TABLE players (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL,
            kind TEXT NOT NULL,
            source TEXT NOT NULL,
            UNIQUE (name, kind, source)
        )""",
        """CREATE TABLE seats (
            match_id INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
            seat INTEGER NOT NULL,
            player INTEGER NOT NULL REFERENCES players,
            version TEXT NOT NULL,
            character TEXT NOT NULL,
            taken_over INTEGER NOT NULL DEFAULT 0,
            outcome TEXT,
            view TEXT NOT NULL,
            PRIMARY KEY (match_id, seat)
        ) WITHOUT ROWID""",
        "CREATE INDEX seats_by_player ON seats (player)",
        """CREATE TABLE openings (
            match_id INTEGER PRIMARY KEY REFERENCES matches ON DELETE CASCADE,
            setup TEXT NOT NULL,
            first_row BLOB NOT NULL
        )""",
        """CREATE TABLE chunks (
            match_id INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
            number INTEGER NOT NULL,
            frames INTEGER NOT NULL,
            rows BLOB NOT NULL,
            seats BLOB NOT NULL,
            console BLOB NOT NULL,
            reports BLOB NOT NULL,
            PRIMARY KEY (match_id, number)
        )""",
        """CREATE TABLE snapshots (
            match_id INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
            frame INTEGER NOT NULL,
            data BLOB NOT NULL,
            PRIMARY KEY (match_id, frame)
        )""",
        """CREATE TABLE clips (
            match_id INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
            frame INTEGER NOT NULL,
            data BLOB NOT NULL,
            PRIMARY KEY (match_id, frame)
        )""",
        """CREATE TABLE bookmarks (
            match_id INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
            frame INTEGER NOT NULL,
            note TEXT NOT NULL,
            PRIMARY KEY (match_id, frame)
        ) WITHOUT ROWID""",
        """CREATE TABLE tags (
            match_id INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
            tag TEXT NOT NULL,
            PRIMARY KEY (match_id, tag)
        ) WITHOUT ROWID""",
        "CREATE INDEX matches_by_tag ON tags (tag)",
        """CREATE TABLE achievements (
            match_id INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
            seat INTEGER NOT NULL,
            achievement TEXT NOT NULL,
            frame INTEGER NOT NULL,
            PRIMARY KEY (match_id, seat, achievement)
        ) WITHOUT ROWID""",
        """CREATE TABLE achievement_checks (
            match_id INTEGER PRIMARY KEY REFERENCES matches ON DELETE CASCADE,
            definitions TEXT NOT NULL
        )""",
        """CREATE TABLE tallies (
            facet TEXT NOT NULL,
            game TEXT NOT NULL,
            rules_version TEXT NOT NULL,
            player INTEGER NOT NULL,
            value NOT NULL,
            outcome TEXT NOT NULL,
            count INTEGER NOT NULL,
            PRIMARY KEY (facet, game, rules_version, player, value, outcome)
        ) WITHOUT ROWID""",
        """CREATE TABLE tournaments (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            uid TEXT NOT NULL UNIQUE,
            created TEXT NOT NULL,
            rules TEXT NOT NULL,
            rules_version TEXT NOT NULL,
            finished TEXT
        )""",
        """CREATE TABLE entrants (
            tournament INTEGER NOT NULL REFERENCES tournaments ON DELETE CASCADE,
            number INTEGER NOT NULL,
            name TEXT NOT NULL,
            owner TEXT NOT NULL,
            kind TEXT NOT NULL,
            source TEXT NOT NULL,
            frozen TEXT NOT NULL,
            challenger INTEGER NOT NULL,
            PRIMARY KEY (tournament, number)
        ) WITHOUT ROWID""",
        """CREATE TABLE results (
            tournament INTEGER NOT NULL REFERENCES tournaments ON DELETE CASCADE,
            first INTEGER NOT NULL,
            second INTEGER NOT NULL,
            pair INTEGER NOT NULL,
            leg INTEGER NOT NULL,
            ending TEXT NOT NULL,
            winner INTEGER,
            checksum TEXT NOT NULL,
            detail TEXT NOT NULL,
            score REAL,
            stages INTEGER,
            match_id INTEGER REFERENCES matches ON DELETE SET NULL,
            UNIQUE (tournament, first, second, pair, leg)
        )""",
        "CREATE INDEX results_by_match ON results (match_id)",
    ),
)
