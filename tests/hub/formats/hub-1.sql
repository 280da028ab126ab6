BEGIN TRANSACTION;
CREATE TABLE entrants (name TEXT PRIMARY KEY, token_hash TEXT UNIQUE);
INSERT INTO "entrants" VALUES('Zoë','5f9c52db863f5c17776728af08b8c930e69866561a66da87531783dcbb91cc9b');
CREATE TABLE entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        owner TEXT NOT NULL REFERENCES entrants,
        kind TEXT NOT NULL,
        version TEXT NOT NULL,
        submitted TEXT NOT NULL,
        state TEXT NOT NULL,
        reason TEXT NOT NULL DEFAULT '',
        games TEXT NOT NULL,
        matches INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "entries" VALUES(1,'bot 1','Zoë','script','v1','2026-12-25T17:17:21+00:00','ranked','','["dojo"]',10);
INSERT INTO "entries" VALUES(2,'bot 2','Zoë','script','v2','2026-12-25T17:17:21+00:00','rejected','broken','[]',0);
CREATE TABLE hub (uid TEXT NOT NULL, name TEXT NOT NULL);
INSERT INTO "hub" VALUES('ccbfcc00036a','Spring Cup');
CREATE TABLE logs (
        id INTEGER PRIMARY KEY,
        entry INTEGER NOT NULL REFERENCES entries,
        text TEXT NOT NULL
    );
INSERT INTO "logs" VALUES(1,1,'checked');
INSERT INTO "logs" VALUES(2,2,'');
CREATE INDEX entries_by_owner ON entries (owner);
CREATE INDEX logs_by_entry ON logs (entry);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('entries',2);
COMMIT;
PRAGMA user_version = 1;
