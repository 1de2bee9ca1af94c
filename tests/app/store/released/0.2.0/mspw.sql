BEGIN TRANSACTION;
CREATE TABLE crossings (
            stream TEXT, line TEXT, inward INTEGER NOT NULL, outward INTEGER NOT NULL, start_ms INTEGER,
            PRIMARY KEY (stream, start_ms, line)
        );
INSERT INTO "crossings" VALUES('yard','Tür',0,2,1799070600000);
INSERT INTO "crossings" VALUES('yard','gate',2,0,1799070600000);
INSERT INTO "crossings" VALUES('yard','old',1,0,1799070600000);
CREATE TABLE destinations (name TEXT PRIMARY KEY, spec TEXT NOT NULL);
INSERT INTO "destinations" VALUES('office','{"name":"office","url":"http://127.0.0.1:1/hook","username":null,"password":null,"types":[],"streams":[],"topic_prefix":"mspw","home_assistant":true,"secret":"whsec_GhiDcAVaYYieoDGrmj1sQoMaHrk8b96gS9FtWchDKIk=","identity":"ad808d68"}');
CREATE TABLE event_hours (hour INTEGER PRIMARY KEY, first_id INTEGER NOT NULL, last_id INTEGER NOT NULL);
INSERT INTO "event_hours" VALUES(499741,1,11);
CREATE TABLE events (
            id INTEGER PRIMARY KEY AUTOINCREMENT, time_ms INTEGER NOT NULL, stream TEXT NOT NULL, type TEXT NOT NULL,
            details TEXT NOT NULL, snapshot_bytes INTEGER NOT NULL DEFAULT 0
        );
INSERT INTO "events" VALUES(1,1799070818121,'yard','zone_entered','{"zone":"crane","track_id":1,"people":1,"frame":15}',6653);
INSERT INTO "events" VALUES(2,1799070818121,'yard','gear_missing','{"zone":"crane","track_id":1,"people":1,"missing":["vest"],"frame":15}',6653);
INSERT INTO "events" VALUES(3,1799070818184,'yard','line_crossed','{"line":"Tür","direction":"out","track_id":1,"frame":22}',6370);
INSERT INTO "events" VALUES(4,1799070818312,'yard','zone_left','{"zone":"crane","track_id":1,"people":0,"duration_s":1.2,"frame":35}',7051);
INSERT INTO "events" VALUES(5,1799070818329,'yard','line_crossed','{"line":"gate","direction":"in","track_id":1,"frame":37}',6265);
INSERT INTO "events" VALUES(6,1799070818329,'yard','line_crossed','{"line":"old","direction":"in","track_id":1,"frame":37}',6265);
INSERT INTO "events" VALUES(7,1799070818658,'yard','zone_entered','{"zone":"crane","track_id":1,"people":1,"frame":15}',6653);
INSERT INTO "events" VALUES(8,1799070818658,'yard','gear_missing','{"zone":"crane","track_id":1,"people":1,"missing":["vest"],"frame":15}',6653);
INSERT INTO "events" VALUES(9,1799070818685,'yard','line_crossed','{"line":"Tür","direction":"out","track_id":1,"frame":22}',6370);
INSERT INTO "events" VALUES(10,1799070818824,'yard','zone_left','{"zone":"crane","track_id":1,"people":0,"duration_s":1.2,"frame":35}',7051);
INSERT INTO "events" VALUES(11,1799070818845,'yard','line_crossed','{"line":"gate","direction":"in","track_id":1,"frame":37}',6268);
CREATE TABLE line_totals (
            stream TEXT, line TEXT, inward INTEGER NOT NULL, outward INTEGER NOT NULL, since_ms INTEGER NOT NULL,
            PRIMARY KEY (stream, line)
        );
INSERT INTO "line_totals" VALUES('yard','gate',2,0,1799070816807);
INSERT INTO "line_totals" VALUES('yard','Tür',0,2,1799070816807);
INSERT INTO "line_totals" VALUES('yard','old',1,0,1799070816807);
CREATE TABLE occupancy (
            stream TEXT, start_ms INTEGER, watched_s REAL NOT NULL, person_s REAL NOT NULL, peak INTEGER NOT NULL,
            PRIMARY KEY (stream, start_ms)
        );
INSERT INTO "occupancy" VALUES('yard',1799070600000,2.09699999999999775468e+00,3.47099999999999697664e+00,1);
CREATE TABLE outbox (destination TEXT PRIMARY KEY, last_id INTEGER NOT NULL);
INSERT INTO "outbox" VALUES('office',0);
CREATE TABLE sessions (digest TEXT PRIMARY KEY, token_digest TEXT NOT NULL, expires REAL NOT NULL);
CREATE TABLE site (id INTEGER PRIMARY KEY, settings TEXT NOT NULL);
INSERT INTO "site" VALUES(1,'{"time_zone":"Europe/London","blur_heads":true,"retention_days":30.0,"retention_mb":2000.0}');
CREATE TABLE streams (
            name TEXT PRIMARY KEY, spec TEXT NOT NULL, any_file INTEGER NOT NULL, ended INTEGER NOT NULL
        );
INSERT INTO "streams" VALUES('yard','{"search":"particles","budget":null,"min_height":null,"early_jump":null,"adaptive":null,"converge":null,"brief":false,"name":"yard","source":"walk.mp4","fps":5.0,"loop":false,"realtime":false,"models":["person"],"detect_every":1,"zones":[{"name":"crane","schedule":[],"polygon":[[0.3,0.5],[0.55,0.5],[0.55,1.0],[0.3,1.0]],"ignore":false,"loiter_s":30.0,"max_people":null,"require":["vest"]},{"name":"Nächte","schedule":[{"days":["sun"],"start":"03:00","end":"04:00"}],"polygon":[[0.0,0.0],[1.0,0.0],[1.0,1.0],[0.0,1.0]],"ignore":false,"loiter_s":null,"max_people":null,"require":[]}],"lines":[{"name":"gate","schedule":[],"points":[[0.65,1.0],[0.65,0.0]]},{"name":"Tür","schedule":[],"points":[[0.4,0.0],[0.4,1.0]]}]}',0,1);
CREATE TABLE tokens (
            digest TEXT PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL, created TEXT NOT NULL
        );
INSERT INTO "tokens" VALUES('b71885c2c0598879bb31434a0a4f54f806c7103e69048be3f3eaa28000ee97c2','b59c5d2d5263','wall','read','2027-01-04T13:53:39.050876Z');
CREATE TABLE watched (
            stream TEXT, start_ms INTEGER, end_ms INTEGER NOT NULL, PRIMARY KEY (stream, start_ms)
        );
INSERT INTO "watched" VALUES('yard',1799070816768,1799070818457);
INSERT INTO "watched" VALUES('yard',1799070818557,1799070818965);
CREATE INDEX events_by_stream ON events (stream);
CREATE INDEX events_by_type ON events (type);
CREATE INDEX events_by_stream_and_type ON events (stream, type);
CREATE INDEX events_with_snapshots ON events (id, time_ms, snapshot_bytes) WHERE snapshot_bytes > 0;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',11);
COMMIT;
PRAGMA user_version = 2;
