"""What is sent to time each command, in the probe's notation.

A command that uses up its data is paired with one that puts it back. In braces are `k`, a key that
exists; `v`, a value; `m`, a member that exists, and `n`, an index that does, both alike throughout
a line; and `other`, a collection that has every second member of `k`.

The lines of a list run in order on the same servers. So a line that some server lacks comes after
any line that would feel its effects, or the servers would be timed on different data.
"""

FAR = 4_102_444_800  # In the year 2100.


def _member_deadlines(initial: str, members: str) -> str:
    """The lines for the commands that hashes, sets and sorted sets have under different names."""
    one = f"{members} 1 {{m}}"
    return f"""
        {initial}PEXPIRE {{k}} 36%%%%% {one}
        {initial}EXPIREAT {{k}} {FAR} {one} ; {initial}EXPIRETIME {{k}} {one}
        {initial}PEXPIREAT {{k}} {FAR}000 {one} ; {initial}PEXPIRETIME {{k}} {one}
        {initial}TTL {{k}} {one} ; {initial}PTTL {{k}} {one}
        {initial}EXPIRE {{k}} 3600 {one} ; {initial}PERSIST {{k}} {one}
        """


# Run for each size of value.
VALUES = """
GET {k}
SET {k} {v}
SET {k} {v} EX 3600
SET {k} {v} ; APPEND {k} {v}
GETSET {k} {v}
GETDEL {k} ; SETNX {k} {v}
GETEX {k} EX 3600
GETRANGE {k} 1 -2
SETRANGE {k} 0 {v}
MGET {k} {k} {k} {k}
MSET {k} {v} copy:### {v}
COPY {k} copy:### REPLACE
DIGEST {k}
DUMP {k}
ECHO {v}
BITCOUNT {k}
BITPOS {k} 0
BITOP XOR copy:### {k} {k}
HSET h:### f {v} ; HGET h:### f
RPUSH queue {v} ; LPOP queue
XADD stream MAXLEN 10 * f {v}
PUBLISH nobody {v}
"""

# Run once, among short strings.
KEYS = f"""
SETEX {{k}} 3600 {{v}}
PSETEX {{k}} 3600000 {{v}}
MSETEX 2 {{k}} {{v}} copy:### {{v}} EX 3600
MSETNX {{k}} {{v}} copy:### {{v}}
DELEX {{k}} IFEQ owner
DELIFEQ {{k}} owner
STRLEN {{k}}
SUBSTR {{k}} 1 4
LCS {{k}} {{k}}
INCR n:#####
DECR n:#####
INCRBY n:##### 5
DECRBY n:##### 5
INCREX n:##### BYINT 5 EX 3600
INCRBYFLOAT float:##### 0.25
SETBIT bits 1%%%%% 1
GETBIT bits 1%%%%%
BITFIELD bits INCRBY u8 1%%%% 1
BITFIELD_RO bits GET u8 1%%%%
PFADD sparse:### %%
PFADD dense %%%%%%%%
PFCOUNT dense
PFCOUNT dense sparse:###
PFMERGE merged dense sparse:###
PFMERGE merged:### sparse:###
PFADD tiny a ; PFDEBUG ENCODING tiny
BF.RESERVE small 0.01 100 ; DEL small
EXISTS {{k}}
TYPE {{k}}
TOUCH {{k}}
DEL {{k}} ; SET {{k}} {{v}}
UNLINK {{k}} ; SET {{k}} {{v}}
RENAME {{k}} moved ; RENAMENX moved {{k}}
MOVE {{k}} 1 ; SELECT 1 ; MOVE {{k}} 0 ; SELECT 0
MOVE {{k}} 1 REPLACE ; SELECT 1 ; MOVE {{k}} 0 REPLACE ; SELECT 0
EXPIRE {{k}} 36%%
PEXPIRE {{k}} 36%%%%%
EXPIREAT {{k}} {FAR}
PEXPIREAT {{k}} {FAR}000
TTL {{k}}
PTTL {{k}}
EXPIRETIME {{k}}
PEXPIRETIME {{k}}
PERSIST {{k}} ; EXPIRE {{k}} 3600
OBJECT ENCODING {{k}}
MEMORY USAGE {{k}}
MEMORY DOCTOR
RANDOMKEY
SCAN 1%%%% COUNT 20
KEYS *777
DBSIZE
SWAPDB 2 3
SELECT 1 ; SET a b ; FLUSHDB ; SELECT 0
PING
TIME
INFO
HELLO 2
AUTH default secret
RESET
CLIENT SETNAME worker
CLIENT LIST
CONFIG GET maxmemory
COMMAND INFO get
SLOWLOG GET
LATENCY LATEST
LASTSAVE
ROLE
WAIT 0 0
WAITAOF 0 0 0
REPLCONF listening-port 6380
REPLICAOF NO ONE ; SLAVEOF NO ONE
MODULE LIST
LOLWUT
ACL WHOAMI
PUBSUB NUMSUB news
SPUBLISH nobody {{v}}
SUBSCRIBE news:### ; UNSUBSCRIBE news:###
PSUBSCRIBE news:###* ; PUNSUBSCRIBE news:###*
SSUBSCRIBE news:### ; SUNSUBSCRIBE news:###
WATCH {{k}} ; UNWATCH
MULTI ; DISCARD
MULTI ; INCR n:##### ; EXPIRE n:##### 3600 ; EXEC
MULTI ; INCR n:##### ; EXEC IFNE {{k}} owner
MULTI ; GET {{k}} ; SET {{k}} {{v}} ; HSET h:### f {{v}} ; ZADD z:### %% m% ; EXEC
EVAL "return 1" 0
EVAL "return redis.call('SET', KEYS[1], ARGV[1])" 1 {{k}} {{v}}
EVAL_RO "return redis.call('GET', KEYS[1])" 1 {{k}}
EVAL "for i = 1, 100 do redis.call('HSET', KEYS[1], i, i) end return redis.call('HGETALL', KEYS[1])" 1 lua:##
EVAL "local t = 0 for i = 1, 1000 do t = t + i * i end return t" 0
EVAL "return cjson.encode(cjson.decode(ARGV[1]))" 0 '[1,2.5,"text",[true,null],"longer text"]'
EVAL "return cmsgpack.unpack(cmsgpack.pack(1, 'text', ARGV))" 0 a b c
EVALSHA {{sha}} 1 {{k}}
EVALSHA_RO {{sha}} 1 {{k}}
SCRIPT EXISTS {{sha}}
FCALL fetch 1 {{k}}
FCALL_RO fetch 1 {{k}}
FUNCTION STATS
"""

# For each type: how Lua adds member number `i`, named `m`; then the lines whose work is small
# whatever the size; then those whose work grows with it.
COLLECTIONS = {
    "hash": (
        "redis.call('HSET', k, m, i)",
        """
        HGET {k} {m}
        HMGET {k} {m} absent
        HEXISTS {k} {m}
        HSTRLEN {k} {m}
        HLEN {k}
        HRANDFIELD {k}
        HRANDFIELD {k} 5 WITHVALUES
        HSCAN {k} 1%%
        HINCRBY {k} {m} 1
        HINCRBYFLOAT {k} {m} 0.25
        HSET {k} {m} {v}
        HMSET {k} {m} {v}
        HDEL {k} {m} ; HSETNX {k} {m} {v}
        HGETDEL {k} FIELDS 1 {m} ; HSET {k} {m} {v}
        HSETEX {k} EX 3600 FIELDS 1 {m} {v}
        HGETEX {k} EX 3600 FIELDS 1 {m}
        """
        + _member_deadlines("H", "FIELDS"),
        """
        HGETALL {k}
        HKEYS {k}
        HVALS {k}
        COPY {k} copy REPLACE
        DUMP {k}
        EVAL "return redis.call('RESTORE', 'copy', 0, redis.call('DUMP', KEYS[1]), 'REPLACE')" 1 {k}
        """,
    ),
    "list": (
        "redis.call('RPUSH', k, m)",
        """
        LLEN {k}
        LRANGE {k} 0 9
        LINDEX {k} {n}
        LSET {k} {n} {m}
        LPUSH {k} {m} ; RPOP {k}
        RPUSH {k} {m} ; LPOP {k}
        LPUSHX {k} {m} ; BRPOP {k} 0
        RPUSHX {k} {m} ; BLPOP {k} 0
        LPUSH {k} {m} ; LTRIM {k} 0 -2
        LPUSH {k} {m} ; LMPOP 1 {k} RIGHT
        LPUSH {k} {m} ; BLMPOP 0 1 {k} RIGHT
        LMOVE {k} {k} LEFT RIGHT
        BLMOVE {k} {k} LEFT RIGHT 0
        RPOPLPUSH {k} {k}
        BRPOPLPUSH {k} {k} 0
        LMOVEM {k} {k} LEFT RIGHT COUNT 4 BULK
        BLMOVEM {k} {k} LEFT RIGHT 0 COUNT 4 OBO
        """,
        """
        LRANGE {k} 0 -1
        LPOS {k} {m}
        LINSERT {k} BEFORE {m} new ; LREM {k} 1 new
        SORT_RO {k} ALPHA LIMIT 0 10
        SORT {k} ALPHA STORE copy
        COPY {k} copy REPLACE
        DUMP {k}
        """,
    ),
    "set": (
        "redis.call('SADD', k, m)",
        """
        SISMEMBER {k} {m}
        SMISMEMBER {k} {m} absent
        SCARD {k}
        SRANDMEMBER {k}
        SRANDMEMBER {k} 5
        SSCAN {k} 1%%
        SADD {k} {m}
        SREM {k} {m} ; SADD {k} {m}
        SMOVE {k} moved {m} ; SMOVE moved {k} {m}
        SPOP {k} ; SADD {k} {m}
        SADDEX {k} 3600 {m}
        SADDEX {k} EX 3600 MEMBERS 1 {m}
        """
        + _member_deadlines("S", "MEMBERS"),
        """
        SMEMBERS {k}
        SINTER {k} {other}
        SINTERCARD 2 {k} {other}
        SINTERSTORE copy {k} {other}
        SUNION {k} {other}
        SUNIONCARD 2 {k} {other}
        SUNIONSTORE copy {k} {other}
        SDIFF {k} {other}
        SDIFFCARD 2 {k} {other}
        SDIFFSTORE copy {k} {other}
        COPY {k} copy REPLACE
        DUMP {k}
        """,
    ),
    "integer set": (
        "redis.call('SADD', k, i)",
        """
        SISMEMBER {k} {n}
        SREM {k} {n} ; SADD {k} {n}
        """,
        """
        SMEMBERS {k}
        SINTER {k} {other}
        SORT {k} DESC LIMIT 0 10
        """,
    ),
    "sorted set": (
        "redis.call('ZADD', k, i, m)",
        """
        ZSCORE {k} {m}
        ZMSCORE {k} {m} absent
        ZRANK {k} {m}
        ZREVRANK {k} {m}
        ZCARD {k}
        ZCOUNT {k} {n} +inf
        ZRANGE {k} 0 9 WITHSCORES
        ZREVRANGE {k} 0 9 WITHSCORES
        ZRANGEBYSCORE {k} {n} +inf LIMIT 0 10
        ZREVRANGEBYSCORE {k} {n} -inf LIMIT 0 10
        ZRANGEBYLEX {k} [{m} + LIMIT 0 10
        ZREVRANGEBYLEX {k} [{m} - LIMIT 0 10
        ZLEXCOUNT {k} [{m} +
        ZRANGESTORE copy {k} 0 9
        ZRANDMEMBER {k}
        ZSCAN {k} 1%%
        ZREM {k} {m} ; ZADD {k} {n} {m}
        ZREMRANGEBYSCORE {k} {n} {n} ; ZADD {k} {n} {m}
        ZREMRANGEBYLEX {k} [{m} [{m} ; ZADD {k} {n} {m}
        ZADD {k} -1 a ; ZREMRANGEBYRANK {k} 0 0
        ZADD {k} -1 a ; ZPOPMIN {k}
        ZADD {k} -1 a ; BZPOPMIN {k} 0
        ZADD {k} -1 a ; ZMPOP 1 {k} MIN
        ZADD {k} inf z ; ZPOPMAX {k}
        ZADD {k} inf z ; BZPOPMAX {k} 0
        ZADD {k} inf z ; BZMPOP 0 1 {k} MAX
        ZINCRBY {k} 1% {m}
        ZADD {k} %%%%%% {m}
        ZMOVE {k} moved MIN ; BZMOVE moved {k} MIN 0
        ZMOVEMEMBER {k} moved MEMBERS 1 {m} ; ZMOVEMEMBER moved {k} MEMBERS 1 {m}
        """
        + _member_deadlines("Z", "MEMBERS"),
        """
        ZRANGE {k} 0 -1 WITHSCORES
        ZINTER 2 {k} {other}
        ZINTERCARD 2 {k} {other}
        ZINTERSTORE copy 2 {k} {other}
        ZUNION 2 {k} {other}
        ZUNIONSTORE copy 2 {k} {other}
        ZDIFF 2 {k} {other}
        ZDIFFSTORE copy 2 {k} {other}
        COPY {k} copy REPLACE
        DUMP {k}
        """,
    ),
    # The places are a kilometre apart.
    "geo": (
        "redis.call('GEOADD', k, 10 + i % 1000 / 100, 40 + math.floor(i / 1000) / 100, m)",
        """
        GEOPOS {k} {m}
        GEOHASH {k} {m}
        GEODIST {k} {m} {m}
        GEOSEARCH {k} FROMMEMBER {m} BYRADIUS 3 km ASC WITHDIST
        GEOSEARCHSTORE copy {k} FROMMEMBER {m} BYBOX 5 5 km
        GEOSEARCH {k} BYPOLYGON 3 9.99 39.99 10.05 39.99 10.02 40.05
        GEORADIUS {k} 10.%% 40 3 km ; GEORADIUS_RO {k} 10.%% 40 3 km
        GEORADIUSBYMEMBER {k} {m} 3 km ; GEORADIUSBYMEMBER_RO {k} {m} 3 km
        GEOADD {k} 1%.%%% 4%.%%% {m}
        """,
        "",
    ),
    "stream": (
        "redis.call('XADD', k, i .. '-1', 'name', m, 'n', i) "
        "if i == 0 then redis.call('XGROUP', 'CREATE', k, 'g', 0) end",
        """
        XLEN {k}
        XRANGE {k} {n} + COUNT 10
        XREVRANGE {k} {n} - COUNT 10
        XREAD COUNT 10 STREAMS {k} {n}
        XREAD MAXCOUNT 10 MAXSIZE 4096 STREAMS {k} {n}
        XINFO STREAM {k}
        XCLAIM {k} g c 0 {n}-1 FORCE ; XACK {k} g {n}-1
        XGROUP CREATECONSUMER {k} g c%
        XADD {k} 9999999-* name {v} ; XREADGROUP GROUP g c COUNT 1 NOACK STREAMS {k} >
        XADD {k} MAXLEN ~ {size} * name {v}
        XADD {k} * name {v} ; XTRIM {k} MAXLEN {size}
        """,
        """
        XRANGE {k} - +
        COPY {k} copy REPLACE
        DUMP {k}
        """,
    ),
    # A stream whose entries have all been delivered, and none acknowledged.
    "pending stream": (
        "redis.call('XADD', k, i .. '-1', 'name', m) "
        "if i == 0 then redis.call('XGROUP', 'CREATE', k, 'g', 0) end "
        "redis.call('XREADGROUP', 'GROUP', 'g', 'c', 'STREAMS', k, '>')",
        """
        XPENDING {k} g - + 10
        XAUTOCLAIM {k} g c 0 {n} COUNT 10
        XCLAIM {k} g c 0 {n}-1 ; XNACK {k} g FAIL IDS 1 {n}-1
        XCFGSET {k} IDMP-MAXSIZE 100
        XIDMPRECORD {k} producer {m} {n}-1
        """,
        """
        COPY {k} copy REPLACE
        DUMP {k}
        """,
    ),
    # A peer without these commands holds no data.
    "Bloom filter": (
        "redis.pcall('BF.ADD', k, m)",
        """
        BF.EXISTS {k} {m}
        BF.MEXISTS {k} {m} absent%%%%%%
        BF.CARD {k}
        BF.INFO {k}
        BF.ADD {k} {m}
        BF.MADD {k} {m} {m}
        BF.INSERT {k} ITEMS {m} {m}
        """,
        "",
    ),
}

# Removal from a stream cannot be undone, so each line starts one of its own.
KEYS += """
XADD x 1 f {v} ; XADD x 2 f {v} ; XDEL x 1 ; XDELEX x IDS 1 2 ; XSETID x 3 ; DEL x
XGROUP CREATE x g 0 MKSTREAM ; XADD x 1 f {v} ; XCLAIM x g c 0 1 FORCE ; XACKDEL x g IDS 1 1 ; DEL x
"""

# Ebb's own commands, and then the one that leaves no keys for another.
KEYS += """
EXPIRY FORECAST 7200 60
GETLEASE {k} 1000
GETLEASE absent:##### 1000 ; DEL absent:#####
EVAL "redis.call('SETLEASE', KEYS[1], redis.call('GETLEASE', KEYS[1], 1000)[2], 'v') return redis.call('DEL', KEYS[1])" 1 absent:#####
LOCK lock:##### me 60000
LOCK lock:##### me 60000 ; UNLOCK lock:##### me
BLESS SET {k} NO-EVICT ; BLESS GET {k} ; BLESS SCAN 0 NO-EVICT ; BLESS CLEAR {k} NO-EVICT
HIMPORT PREPARE pair a b ; HIMPORT SET imported:### pair {v} {v}
RULE SET session: TTL 30m ; RULE MATCH session:1 ; RULE LIST ; RULE DEL session:
SET a b ; FLUSHALL
"""

# Run over each kind of link. What comes before ;; is sent once.
LINKS = """
GET {k}
SET {k} {v} EX 3600
HELLO 3 ;; HSET h:### f% {v} ; HGETALL h:###
HELLO 3 ;; ZADD z:### %% m% ; ZRANGE z:### 0 -1 WITHSCORES
"""

# Every connection hears what each of them publishes.
FAN_OUT = """
HELLO 3 ; SUBSCRIBE news ;; PUBLISH news {v}
HELLO 3 ; PSUBSCRIBE n* ;; PUBLISH news {v}
HELLO 3 ; SSUBSCRIBE news ;; SPUBLISH news {v}
"""
