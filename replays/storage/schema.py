"""The store's tables. A released migration never changes: append a new one."""

APPLICATION_ID = int.from_bytes(b"KUMI")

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
    (
        # The conditions of each match, as `scope.written` gives them. Outside a tournament, only
        # the message of a forfeit tells that a match had another time limit.
        "ALTER TABLE matches ADD COLUMN conditions TEXT NOT NULL DEFAULT ''",
        """CREATE TEMPORARY TABLE given AS
            WITH setups AS (
                SELECT match_id, setup FROM openings WHERE json_valid(setup)
            ), entered AS (
                SELECT match_id, rules FROM results JOIN tournaments ON id = tournament
                WHERE match_id IS NOT NULL AND json_valid(rules)
            )
            SELECT match_id, key, iif(key = 'mode', value, printf('%g', value)) AS value
                FROM setups, json_each(setup)
                WHERE (key = 'mode' AND value != 'versus') OR (key = 'continues' AND value != 0)
            UNION SELECT match_id, 'option.' || key, printf('%g', value)
                FROM setups, json_each(setup, '$.options')
            UNION SELECT match_id, 'mode', 'arcade'
                FROM entered WHERE json_extract(rules, '$.format') = 'arcade'
            UNION SELECT match_id, key, printf('%g', value) FROM entered, json_each(rules)
                WHERE (key = 'delay' AND value > 0) OR (key = 'timeout' AND value != 5)
                OR (key = 'start_timeout' AND value < 60)
            UNION SELECT id, 'rom', rom FROM matches JOIN (
                    SELECT hash, substr(json_extract(json, '$.emulation.rom'), 1, 8) AS rom
                    FROM specs WHERE json_valid(json)
                ) ON hash = spec WHERE rom IS NOT NULL
            UNION SELECT id, 'timeout', printf('%g', seconds) FROM (
                    SELECT id,
                        CAST(substr(detail, instr(detail, 'No action within ') + 17) AS REAL)
                        AS seconds
                    FROM matches WHERE instr(detail, 'No action within ')
                    AND ending = 'forfeit_timeout' AND id NOT IN (SELECT match_id FROM entered)
                ) WHERE seconds != 5""",
        "CREATE INDEX given_in_order ON given (match_id, key)",
        """UPDATE matches SET conditions = (
            SELECT group_concat(key || '=' || value)
            FROM (SELECT key, value FROM given WHERE match_id = matches.id ORDER BY key)
        ) WHERE id IN (SELECT match_id FROM given)""",
        "DROP TABLE given",
        # Which fights repeat an earlier one.
        "ALTER TABLE matches ADD COLUMN is_repeat INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX matches_by_checksum ON matches (checksum)",
        """UPDATE matches SET is_repeat = 1 WHERE id IN (SELECT id FROM (
            SELECT id, row_number() OVER (
                PARTITION BY checksum, game, rules_version, conditions,
                    a.player, a.version, b.player, b.version
                ORDER BY id
            ) AS number
            FROM matches JOIN seats a ON a.match_id = id AND a.seat = 0
            JOIN seats b ON b.match_id = id AND b.seat = 1
            WHERE deleted IS NULL AND parent IS NULL AND ending IN ('knockout', 'time', 'draw')
        ) WHERE number > 1)""",
        # The tallies again, now apart for each set of conditions and each version of an agent.
        "DROP TABLE tallies",
        """CREATE TABLE tallies (
            facet TEXT NOT NULL,
            game TEXT NOT NULL,
            rules_version TEXT NOT NULL,
            conditions TEXT NOT NULL,
            player INTEGER NOT NULL,
            version TEXT NOT NULL,
            value NOT NULL,
            opponent_version TEXT NOT NULL,
            outcome TEXT NOT NULL,
            count INTEGER NOT NULL,
            repeats INTEGER NOT NULL,
            PRIMARY KEY (
                facet, game, rules_version, conditions, player, version, value, opponent_version,
                outcome
            )
        ) WITHOUT ROWID""",
        """INSERT INTO tallies
            WITH facets (facet) AS (VALUES ('all'), ('opponent'), ('character'), ('side'), ('date'))
            SELECT facet, game, rules_version, conditions, own.player, own.version,
                CASE facet WHEN 'all' THEN '' WHEN 'opponent' THEN other.player
                    WHEN 'character' THEN own.character WHEN 'side' THEN own.seat ELSE day END,
                iif(facet = 'opponent', other.version, ''), own.outcome, count(*), sum(is_repeat)
            FROM matches JOIN seats own ON own.match_id = id
            JOIN seats other ON other.match_id = id AND other.seat = 1 - own.seat CROSS JOIN facets
            WHERE own.outcome IS NOT NULL AND parent IS NULL AND deleted IS NULL
            AND ending IS NOT NULL
            GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9""",
        "ALTER TABLE entrants ADD COLUMN version TEXT NOT NULL DEFAULT ''",
        # Who sat as P1. The entrants take turns, unless the replay shows that they did not.
        "ALTER TABLE results ADD COLUMN p1 INTEGER",
        """UPDATE results SET p1 = iif(
            (
                SELECT source FROM seats JOIN players ON id = player
                WHERE seats.match_id = results.match_id AND seat = leg
            ) = (
                SELECT source FROM entrants
                WHERE entrants.tournament = results.tournament AND number = first
            ),
            iif(leg, second, first),
            iif(leg, first, second)
        ) WHERE match_id IS NOT NULL""",
    ),
)
