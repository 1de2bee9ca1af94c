BEGIN TRANSACTION;
CREATE TABLE sessions (digest TEXT PRIMARY KEY, token_digest TEXT NOT NULL, expires REAL NOT NULL);
CREATE TABLE streams (
            name TEXT PRIMARY KEY, spec TEXT NOT NULL, any_file INTEGER NOT NULL, ended INTEGER NOT NULL
        );
INSERT INTO "streams" VALUES('yard','{"name":"yard","source":"walk.mp4","fps":5.0,"loop":false,"realtime":false,"models":["fpdw"],"zones":[{"name":"crane","polygon":[[0.3,0.5],[0.55,0.5],[0.55,1.0],[0.3,1.0]]}],"lines":[{"name":"gate","points":[[0.65,1.0],[0.65,0.0]]}]}',0,0);
CREATE TABLE tokens (
            digest TEXT PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, role TEXT NOT NULL, created TEXT NOT NULL
        );
INSERT INTO "tokens" VALUES('7d3ef0c12d31a002ba73d134f00f10b1dfd448dc4af2b6e7c09bb96cc6b600de','d5d647d73938','wall','read','2027-01-04T14:04:45.350124Z');
COMMIT;
PRAGMA user_version = 1;
