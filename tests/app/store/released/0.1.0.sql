BEGIN TRANSACTION;
CREATE TABLE crossings (
            stream TEXT, line TEXT, inward INTEGER NOT NULL, outward INTEGER NOT NULL, start_ms INTEGER,
            PRIMARY KEY (stream, start_ms, line)
        );
CREATE TABLE destinations (name TEXT PRIMARY KEY, spec TEXT NOT NULL);
INSERT INTO "destinations" VALUES('office','{"name":"office","url":"mqtt://127.0.0.1","username":null,"password":null,"types":[],"streams":[],"topic_prefix":"mspw","home_assistant":true,"secret":"whsec_AAAA","identity":"59b18422"}');
CREATE TABLE event_hours (hour INTEGER PRIMARY KEY, first_id INTEGER NOT NULL, last_id INTEGER NOT NULL);
INSERT INTO "event_hours" VALUES(499656,1,1);
CREATE TABLE events (
            id INTEGER PRIMARY KEY AUTOINCREMENT, time_ms INTEGER NOT NULL, stream TEXT NOT NULL, type TEXT NOT NULL,
            details TEXT NOT NULL, snapshot_bytes INTEGER NOT NULL DEFAULT 0
        );
INSERT INTO "events" VALUES(1,1798761600000,'gate','zone_entered','{"zone":"crane","track_id":7}',0);
CREATE TABLE line_totals (
            stream TEXT, line TEXT, inward INTEGER NOT NULL, outward INTEGER NOT NULL, since_ms INTEGER NOT NULL,
            PRIMARY KEY (stream, line)
        );
CREATE TABLE occupancy (
            stream TEXT, start_ms INTEGER, watched_s REAL NOT NULL, person_s REAL NOT NULL, peak INTEGER NOT NULL,
            PRIMARY KEY (stream, start_ms)
        );
CREATE TABLE outbox (destination TEXT PRIMARY KEY, last_id INTEGER NOT NULL);
INSERT INTO "outbox" VALUES('office',0);
CREATE TABLE sessions (digest TEXT PRIMARY KEY, token_digest TEXT NOT NULL, expires REAL NOT NULL);
CREATE TABLE site (id INTEGER PRIMARY KEY, settings TEXT NOT NULL);
INSERT INTO "site" VALUES(1,'{"time_zone":"Europe/London","blur_heads":true,"retention_days":30.0,"retention_mb":2000.0}');
CREATE TABLE streams (
            name TEXT PRIMARY KEY, spec TEXT NOT NULL, any_file INTEGER NOT NULL, ended INTEGER NOT NULL
        );
INSERT INTO "streams" VALUES('gate','{"name":"gate","source":"gate.mp4","fps":5.0,"loop":true,"realtime":true,"models":["person","hog"],"zones":[{"name":"crane","schedule":[{"days":["mon"],"start":"18:00","end":"06:00"}],"polygon":[[0.0,0.0],[1.0,0.0],[1.0,1.0]],"ignore":false,"loiter_s":30.0,"max_people":null,"require":["vest"]}],"lines":[{"name":"door","schedule":[],"points":[[0.5,0.0],[0.5,1.0]]}]}',0,0);
CREATE TABLE tokens (
            digest TEXT PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL, created TEXT NOT NULL
        );
CREATE TABLE watched (
            stream TEXT, start_ms INTEGER, end_ms INTEGER NOT NULL, PRIMARY KEY (stream, start_ms)
        );
CREATE INDEX events_by_stream ON events (stream);
CREATE INDEX events_by_type ON events (type);
CREATE INDEX events_by_stream_and_type ON events (stream, type);
CREATE INDEX events_with_snapshots ON events (id, time_ms, snapshot_bytes) WHERE snapshot_bytes > 0;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',1);
COMMIT;
PRAGMA user_version = 2;
