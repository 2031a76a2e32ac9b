-- The journal. Times are seconds since 1970 in UTC. Ids are the shop's own.

CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- What the shop sent. A request with a customer and a session adds a row whose event is 'sign_in'.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used twice, also after a move to the archive
    received REAL NOT NULL,
    time REAL NOT NULL,
    event TEXT NOT NULL,
    item TEXT NOT NULL,
    variant TEXT,  -- which of the item's several variants was named, if any
    customer TEXT,
    session TEXT,
    order_id TEXT,
    quantity REAL,
    price REAL,
    catalogue_price REAL,  -- of a sale's item, when the sale arrived
    rating REAL,
    seconds REAL,
    list_id INTEGER,
    event_id TEXT,
    gift INTEGER  -- whether a purchase is for somebody else
);
CREATE UNIQUE INDEX events_by_id ON events (event_id) WHERE event_id IS NOT NULL;
-- Views are indexed apart, so that a request finds a purchase behind any number of views.
CREATE INDEX events_by_customer ON events (customer, event = 'view') WHERE customer IS NOT NULL;
CREATE INDEX events_by_session ON events (session, customer IS NULL, event = 'view')
    WHERE session IS NOT NULL;
CREATE INDEX events_by_order ON events (order_id) WHERE order_id IS NOT NULL;
CREATE INDEX events_by_arrival ON events (received);
CREATE INDEX returns_of_nobody ON events (seq) WHERE event = 'return' AND customer IS NULL;

-- The guests' events that a sign-in gives to a customer. It is derived from `events`.
CREATE TABLE handovers (
    seq INTEGER PRIMARY KEY,  -- of the guest's event
    owner TEXT NOT NULL,
    signed_in REAL NOT NULL,  -- when the sign-in was received
    last_seq INTEGER NOT NULL  -- the journal's last seq when this row was written
);
CREATE INDEX handovers_by_owner ON handovers (owner, last_seq);

-- The newest statement of each fact about an item or one of its variants.
CREATE TABLE changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    received REAL NOT NULL,
    item TEXT NOT NULL,
    variant TEXT NOT NULL,  -- blank for the product as a whole
    fact TEXT NOT NULL,
    value NOT NULL,
    UNIQUE (item, variant, fact)
);

-- What webhooks last said about each order and product.
CREATE TABLE deliveries (
    subject TEXT PRIMARY KEY,
    received REAL NOT NULL,
    order_id TEXT,  -- as in `events`. It is null for a product.
    state TEXT NOT NULL  -- as JSON
);
CREATE INDEX orders_by_delivery ON deliveries (received) WHERE order_id IS NOT NULL;

CREATE TABLE lists (
    id INTEGER PRIMARY KEY,  -- the time in milliseconds, followed by 20 bits of a counter
    placement TEXT NOT NULL,
    shelf TEXT NOT NULL,
    customer TEXT,
    session TEXT,
    items TEXT NOT NULL,  -- the ids, one on each line
    query TEXT,  -- what the shopper searched for
    found INTEGER,  -- whether the query had a match. It is null for a search's later pages.
    seen INTEGER NOT NULL DEFAULT 1  -- 0 if the list counts only once it is in `sightings`
);

CREATE INDEX lists_of_searches ON lists (id) WHERE query IS NOT NULL;
-- The lists that a browser has reported as having come into view.
CREATE TABLE sightings (id INTEGER PRIMARY KEY);

-- The pages of lists from the last 30 minutes, so that no worker repeats an item on a later page.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,  -- as in `lists`
    listing INTEGER NOT NULL,  -- a hash of the shopper and the request, the same for all its pages
    start INTEGER NOT NULL,  -- the page's offset
    items TEXT NOT NULL  -- the ids, one on each line
);

CREATE TABLE experiments (
    name TEXT PRIMARY KEY,
    start REAL NOT NULL,
    end REAL NOT NULL,
    settings TEXT NOT NULL,
    stopped REAL,  -- when shoppers were first served without it, unless it has resumed since
    last_missed REAL,  -- when shoppers were last served without it
    plan TEXT,  -- as JSON, the gain that it can detect
    figures TEXT  -- as JSON, its final report. Its assignments are then deleted.
);

CREATE TABLE assignments (
    shopper TEXT NOT NULL,  -- 'c:' and a customer's id, or 's:' and a session's
    experiment TEXT NOT NULL,
    control INTEGER NOT NULL,
    draw INTEGER NOT NULL,  -- random, and the same for all the ids that share one choice of arm
    time REAL NOT NULL,
    customer TEXT,  -- who signed in to this session last
    clicked INTEGER NOT NULL DEFAULT 0,  -- whether the shopper clicked a list on a closed day
    PRIMARY KEY (shopper, experiment)
) WITHOUT ROWID;

-- The files of the archive. The checksum is null while a file is being replaced.
CREATE TABLE archived (name TEXT PRIMARY KEY, checksum TEXT) WITHOUT ROWID;

INSERT OR IGNORE INTO meta VALUES ('id', lower(hex(randomblob(16)))), ('deletions', 0);
INSERT INTO sqlite_sequence VALUES ('events', 0), ('changes', 0);
PRAGMA user_version = 2;
