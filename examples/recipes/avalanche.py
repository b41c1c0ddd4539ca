"""Keys that were loaded together expire together, unless a rule has JITTER.

Each key is reloaded when it expires, so the deadlines say when the database will be asked.
A second argument names a file to plot them in, with matplotlib.
"""

import sys
from collections import Counter

from common import connect, size

BATCH = 10_000
TTL = 300
store = connect()
keys = size(1_000_000)

LOAD = store.register_script("""
local seconds = {}
for id = ARGV[1], ARGV[2] - 1 do
  redis.call('SET', 'product:' .. id, 'row ' .. id, 'EX', ARGV[3])
  table.insert(seconds, math.floor(redis.call('PEXPIRETIME', 'product:' .. id) / 1000))
end
return seconds""")


def reloads_by_second() -> Counter[int]:
    began = store.time()[0]
    reloads: Counter[int] = Counter()
    for first in range(0, keys, BATCH):
        reloads.update(due - began for due in LOAD(args=[first, min(first + BATCH, keys), TTL]))
    return reloads


def plot(runs: dict[str, Counter[int]], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots()
    seconds = range(TTL * 3 // 4, TTL * 21 // 20)
    for name, reloads in runs.items():
        axes.step(seconds, [reloads[second] / 1000 for second in seconds], label=name)
    axes.set(xlabel="Seconds since loading began", ylabel="Thousands of reloads a second")
    axes.legend()
    figure.savefig(path)


store.execute_command("RULE", "DEL", "product:")
runs = {"no rule": reloads_by_second()}
store.execute_command("RULE", "SET", "product:", "JITTER", 20)
runs["JITTER 20"] = reloads_by_second()

for name, reloads in runs.items():
    print(f"most reloads in a second with {name}:", max(reloads.values()))
if len(sys.argv) > 2:
    plot(runs, sys.argv[2])
