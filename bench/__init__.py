"""Benchmarks. Servers are pinned to one core and the client to another, so use a quiet machine.

python3 -m bench                    the suites in suites/, beside Redis and Valkey
python3 -m bench.redis_benchmark    the same comparison, with redis-benchmark as the client
python3 -m bench.expiry_strategies  the three expiry strategies, with plots
"""
