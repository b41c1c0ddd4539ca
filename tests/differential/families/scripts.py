"""Scripts and functions, and the libraries that Ebb writes for them: cjson, cmsgpack and struct."""

import hashlib
from random import Random

from tests.differential.family import Family, Rule

NUMBERS = "0 1 -1 2 127 128 -33 255 256 65536 -32769 2^31 2^32 -2^40 2^53 1e15 1e30 0.5 -0.1 1/0"
STRINGS = ["''", "'a'", "'12'", "'a b'", "'-X y'", r"'\"/\\\n\1\200'", "string.rep('x', 300)"]
TAGS = ["ok", "err", "double", "big_number", "other"]
JSON = r"""[ [ ] ] { } : , , "k": "a" "\n" "\u00e9" "\ud83d\ude00" "\ud83d" "\x" " 1 -2.5 1e3 1e999
    01 0x1f +1 - .5 inf nan true false null nul [1,2] {"k":[]}"""
PACKED = "01 ff c0 c1 c2 c3 90 91 92 80 81 a0 a161 cc80 d0ff cd01 ca3f000000 d90161 dc0001 c40161"
FORMATS = "b B h H i I l L T i3 I1 i8 i40 f d x s c c2 Bc0 < > ! !2 !3 ?"
CACHED = ["return KEYS", "return ARGV", "return redis.call('INCR', KEYS[1])", "return ("]
SHEBANGS = [
    *["#!lua", "#!lua flags=", "#!lua flags=no-writes", "#!lua flags=allow-oom,no-cluster"],
    *["#!lua flags=what", "#!lua a=b", "#!js", "#!lua 'a", ""],
]
CALLS = [
    *["'SET', KEYS[1], ARGV[1]", "'GET', KEYS[1]", "'INCRBY', KEYS[1], 2^40", "'DEL', KEYS[1]"],
    *["'incrbyfloat', KEYS[1], 0.25", "'MGET', KEYS[1], 'none'", "'TYPE', KEYS[1]", "'PING'"],
    *["'RPUSH', KEYS[1], 1, 'b'", "'LRANGE', KEYS[1], 0, -1", "'BLPOP', KEYS[1], 0", "'GET'"],
    *["'LCS', KEYS[1], KEYS[1], 'IDX'", "'NOPE'", "'SCRIPT', 'FLUSH'", "'ECHO', {}", ""],
]
FUNCTIONS = [
    *["redis.error_reply", "redis.status_reply", "redis.sha1hex", "redis.setresp"],
    *["cjson.encode", "cmsgpack.pack", "bit.tobit", "bit.bnot", "redis.acl_check_cmd"],
]


def value(random: Random, depth: int = 0) -> str:
    kind = random.randrange(7 if depth < 3 else 3)
    if kind < 3:
        return random.choice([NUMBERS.split(), STRINGS, ["true", "false", "nil"]][kind])
    if kind == 3:
        return f"{{{random.choice(TAGS)} = {random.choice([*STRINGS[1:5], '1.5'])}}}"
    if kind == 4:
        key = random.choice(["k", "[2]", "[30]", "[0.5]"])
        return random.choice(["%s", "{map = %s}", "{set = %s}"]) % (
            f"{{{key} = {value(random, depth + 1)}}}"
        )
    return "{" + ", ".join(value(random, depth + 1) for _ in range(random.randrange(4))) + "}"


BRACKETS = ["[[", "[[", "]]", "]]..[[", "[", "]", "=", "[=[", "]=]", "--", "a", *"\"'\\\n"]


def some(random: Random, pieces: list[str], most: int = 6) -> str:
    return "".join(random.choices(pieces, k=random.randint(0, most)))


def calling(random: Random) -> str:
    call = f"redis.{random.choice(['call', 'pcall'])}({random.choice(CALLS)})"
    result = random.choice(["%s", "{%s}", "type(%s)", "{pcall(function() return %s end)}"]) % call
    return f"{random.choice(SHEBANGS)}\nredis.setresp({random.choice('23')}) return {result}"


def library(random: Random) -> str:
    header = random.choices(
        ["#!lua name=a", "#!LUA name=b", "#!lua", "#!js name=a", "#!lua name=a-b", "#!lua x", ""],
        [9, 9, 1, 1, 1, 1, 1],
    )[0]
    name = random.choice(["'f'", "'f'", "'G'", "'g'", "''", "nil"])
    body = f"function(KEYS, ARGV) return redis.call({random.choice(CALLS)}) end"
    extra = random.choice(
        ["", "description = 'd'", "flags = {'no-writes'}", "flags = {1}", "x = 1"]
    )
    arguments = random.choice(
        [f"({name}, {body})", f"{{function_name = {name}, callback = {body}, {extra}}}", "(", "()"]
    )
    return f"{header}\nredis.register_function{arguments}"


FAMILY = Family(
    terms={
        "returning": lambda random: f"redis.setresp({random.choice('23')}) return {value(random)}",
        "applying": lambda random: f"return {random.choice(FUNCTIONS)}({value(random)})",
        "raising": lambda random: (
            f"error({random.choice([*STRINGS[:5], 'nil', '{}', '{err = 5}'])})"
        ),
        "calling": calling,
        "loading": ["local chunk = loadstring(ARGV[1]) return chunk and pcall(chunk) and chunk()"],
        "bracketing": lambda random: f"return [[{some(random, BRACKETS, 9)}]]",
        "library": library,
        "json": lambda random: some(random, [*JSON.split(), " "]),
        "decoding": [
            f"cjson.decode_invalid_numbers({lax}) local read, value = pcall(cjson.decode, ARGV[1]) "
            "cjson.decode_invalid_numbers(true) return read and cjson.encode(value) or value"
            for lax in ("true", "false")
        ],
        "packed": lambda random: bytes.fromhex(some(random, PACKED.split())),
        "unpacking": [
            f"return cmsgpack.pack({{cmsgpack.{call}}})"
            for call in ("unpack(ARGV[1])", "unpack_one(ARGV[1], 1)", "unpack_limit(ARGV[1], 2)")
        ],
        "format": lambda random: some(random, [*FORMATS.split(), " "], 4),
        "structuring": [
            "return struct.size(ARGV[1])",
            "return struct.pack(ARGV[1], '300', '-20', '1.5', '70000')",
            r"return cjson.encode{struct.unpack(ARGV[1], '\2ab\0\200\1cdefghijk\0mnopqrstuv')}",
        ],
        "cached": CACHED,
        "sha": [hashlib.sha1(script.encode()).hexdigest() for script in CACHED],
    },
    rules=[
        Rule("EVAL (<returning> | <applying> | <raising>) 0", weight=6, mangle=False),
        Rule("(EVAL | EVAL_RO) <calling> 1 <key> <value>", weight=6),
        # A syntax error may quote a long string, with its brackets as they were rewritten.
        Rule("EVAL <loading> 0 <bracketing>", weight=2, mangle=False),
        Rule("EVAL <decoding> 0 <json>", weight=4, mangle=False),
        Rule("EVAL <unpacking> 0 <packed>", weight=3, mangle=False),
        Rule("EVAL <structuring> 0 <format>", weight=3, mangle=False),
        "SCRIPT LOAD <cached> ; (EVALSHA | EVALSHA_RO) <sha> (1 | 2 | -1 | 9) <key>...",
        "SCRIPT (EXISTS <sha>... | FLUSH [SYNC | ASYNC] | KILL)",
        Rule("FUNCTION LOAD [REPLACE] <library>", weight=3),
        Rule("(FCALL | FCALL_RO) (f | g) 1 <key> <value>", weight=3),
        "FUNCTION (DELETE (a | b) | FLUSH [SYNC] | KILL | STATS)",
        Rule("FUNCTION LIST LIBRARYNAME (a | B*) [WITHCODE]", mangle=False),
    ],
    # Redis lets a line break in some of its scripts' errors break the protocol.
    avoid=lambda command: any(b"\r\n" in word for word in command),
)
