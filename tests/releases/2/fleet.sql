CREATE TABLE db.frames ( id UInt64,  month Date,  module_kind UInt64,  module String,  build_id String,  inode UInt64,  generation UInt64,  module_offset UInt64,  address UInt64,  flags UInt64,  function_start UInt64,  function_length UInt64,  binding UInt64,  local_rank UInt64,  `symbols.name` Array(String),  `symbols.linkage_name` Array(String),  `symbols.file` Array(String),  `symbols.line` Array(UInt64),  `symbols.start_line` Array(UInt64)) ENGINE = ReplacingMergeTree(month) ORDER BY id SETTINGS index_granularity = 256;
INSERT INTO db.frames VALUES
(2498246298491404487,'2026-01-01',0,'/bin/demo','',0,0,528,528,2,512,256,0,0,['render'],[''],['/src/demo.c'],[3],[0]),
(2551989612201356940,'2026-01-01',0,'/bin/demo','',0,0,272,272,2,256,256,0,0,['lex','parse'],['',''],['/src/demo.c','/src/demo.c'],[2,2],[0,0]),
(3567959047167637155,'2026-01-01',0,'/bin/demo','',0,0,15,15,3,0,256,0,0,['main'],[''],['/src/demo.c'],[1],[0]),
(13560697775675783870,'2026-01-01',0,'/bin/demo','',0,0,16,16,2,0,256,0,0,['main'],[''],['/src/demo.c'],[1],[0]);
CREATE TABLE db.recordings ( day Date,  started DateTime,  series UInt64,  upload UInt64,  id FixedString(16),  runs UInt64,  duration UInt64,  checksum UInt64,  labels Array(String),  properties Array(String),  command Array(String),  warnings Array(String),  notices Array(String),  `events.id` Array(UInt64),  `events.name` Array(String),  `events.unit` Array(String),  `events.source` Array(String),  `events.description` Array(String),  `events.scale` Array(Float64),  `events.flags` Array(UInt64),  `events.samples` Array(UInt64),  `events.weight` Array(UInt64),  `events.edge_checksum` Array(UInt64),  `events.lost` Array(UInt64),  `events.joined` Array(UInt64),  `events.throttled` Array(UInt64),  `events.value` Array(UInt64),  `events.raw` Array(UInt64),  `events.enabled` Array(UInt64),  `events.running` Array(UInt64),  `metrics.name` Array(String),  `metrics.unit` Array(String),  `metrics.numerator` Array(String),  `metrics.denominator` Array(String),  `metrics.description` Array(String),  `metrics.scale` Array(Float64),  `metrics.flags` Array(UInt64)) ENGINE = ReplacingMergeTree() PARTITION BY day ORDER BY (id, upload) SETTINGS index_granularity = 256;
INSERT INTO db.recordings VALUES
('2026-01-31',1769850000,4538447586425397392,3772477489465693175,'\xD5\x99\x40\xF3\x9D\xB5\x0C\x90\xC1\xC6\x21\xA6\x37\x8F\x8D\xDF',1,10000000000,214,['service=web'],['host=web1'],[],[],[],[13366515149525318002,1992842964817477350,7053915222266627983],['cpu-clock','misses','ops'],['ns','count','count'],['','',''],['','',''],[1,1,1],[1,1,2],[32,40,0],[101,40,0],[1,0,0],[6,0,0],[0,0,0],[0,0,0],[0,0,1234],[0,0,617],[0,0,10],[0,0,5],['rate'],[''],['misses'],['cpu-clock'],[''],[9],[0]);
CREATE TABLE db.samples ( day Date,  started DateTime,  series UInt64,  upload UInt64,  event UInt64,  kind UInt64,  process String,  thread String,  labels Array(String),  stack UInt64,  samples UInt64,  weight UInt64) ENGINE = MergeTree() PARTITION BY day ORDER BY (series, upload) SETTINGS index_granularity = 8192;
INSERT INTO db.samples VALUES
('2026-01-31',1769850000,4538447586425397392,3772477489465693175,13366515149525318002,0,'demo','demo',['route=/a'],5661195242080534419,30,90),
('2026-01-31',1769850000,4538447586425397392,3772477489465693175,1992842964817477350,0,'demo','demo',[],5661195242080534419,40,40),
('2026-01-31',1769850000,4538447586425397392,3772477489465693175,13366515149525318002,0,'demo','demo',[],9949956206352489171,1,10),
('2026-01-31',1769850000,4538447586425397392,3772477489465693175,13366515149525318002,0,'demo','demo',[],16201996619177471777,1,1),
('2026-01-31',1769850000,4538447586425397392,3772477489465693175,13366515149525318002,1,'demo','demo',[],9185306927972877807,1,0);
CREATE TABLE db.schema_version ( version UInt64,  cluster_name String) ENGINE = ReplacingMergeTree() ORDER BY (version, cluster_name) SETTINGS index_granularity = 8192;
INSERT INTO db.schema_version VALUES
(1,'');
CREATE TABLE db.stacks ( id UInt64,  month Date,  truncation UInt64,  frames Array(UInt64)) ENGINE = ReplacingMergeTree(month) ORDER BY id SETTINGS index_granularity = 256;
INSERT INTO db.stacks VALUES
(5661195242080534419,'2026-01-01',0,[2498246298491404487,3567959047167637155]),
(9185306927972877807,'2026-01-01',0,[13560697775675783870,2498246298491404487]),
(9949956206352489171,'2026-01-01',2,[2551989612201356940]),
(16201996619177471777,'2026-01-01',0,[13560697775675783870]);
