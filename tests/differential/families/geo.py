from random import Random

from tests.differential.family import Family, Rule
from tests.differential.modes import by_value, exact
from tests.differential.terms import between, mostly
from tests.harness import Word

# Clusters in both hemispheres, on the equator and across the date line.
_CENTRES = [(13.4, 38.1), (-58.4, -34.6), (0, 0), (180, 52)]
_BAD_POINTS: list[list[Word]] = [[181, 0], [0, -85.06], ["x", 0], [0, "nan"], ["inf", 0]]


def _point(random: Random) -> list[Word]:
    if random.random() < 0.02:
        return random.choice(_BAD_POINTS)
    longitude, latitude = random.choice(_CENTRES)
    spread = random.choice([0.01, 2])
    longitude += random.uniform(-spread, spread)
    return [(longitude + 180) % 360 - 180, latitude + random.uniform(-spread, spread)]


_RADIUS = "<length> <unit> {<option> | <store>}"
_WEIGHTS = {
    "GEOADD <key> (<point> <place>)...8": 3,
    "GEOADD <key> {NX | XX | CH} (<point> <place>)...2": 1,
    "(GEOPOS | GEOHASH) <key> <place>...": 1,
    "GEODIST <key> <place> <place> [<unit>]": 1,
    "GEOSEARCH <key> <centre> <shape> {<option>}": 5,
    "GEOSEARCH <key> (<centre> | <shape> | <option> | ANY)...5": 1,
    "GEOSEARCHSTORE found <key> <centre> <shape> {<choice> | STOREDIST | WITHDIST}": 1,
    f"(GEORADIUS | GEORADIUS_RO) <key> <point> {_RADIUS}": 1,
    f"(GEORADIUSBYMEMBER | GEORADIUSBYMEMBER_RO) <key> <place> {_RADIUS}": 1,
    "ZRANGE found 0 -1 WITHSCORES": 1,
}

FAMILY = Family(
    flags=["", "--zset-max-listpack-entries 4"],
    terms={
        "point": _point,
        "place": mostly(between(0, 20), [*"abcdefgh"], 0.4),
        "length": mostly([0.5, 1, 40, 150, 500, 900], [0, -1, "x", "1e6"], 0.1),
        "unit": mostly(["km", "KM", "mi", "m", "ft"], ["yd"], 0.03),
        "centre": "FROMMEMBER <place> | FROMLONLAT <point>",
        "shape": "BYRADIUS <length> <unit> | BYBOX <length> <length> <unit>",
        "choice": "ASC | DESC | COUNT <count> [ANY]",
        "option": "WITHCOORD | WITHDIST | WITHHASH | <choice>",
        "store": "STORE found | STOREDIST found",
    },
    rules=[Rule(syntax, by_value(exact), weight) for syntax, weight in _WEIGHTS.items()],
)
