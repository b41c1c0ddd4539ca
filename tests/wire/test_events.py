"""Messages, invalidations and transactions between connections, on one reactor and on two."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import NULL_ARRAY, Push, wait_until


@pytest.fixture(params=["1", "2"])
def server(start_server, request):
    return start_server("--io-threads", request.param, "--notify-keyspace-events", "KEA")


def test_every_subscriber_gets_every_message_in_order(server, client):
    subscribers = [server.connect() for _ in range(4)]
    for subscriber in subscribers:
        subscriber("SUBSCRIBE", "news")
    words = [b"%d" % n for n in range(2000)]
    assert client.pipeline(("PUBLISH", "news", word) for word in words) == [4] * len(words)
    for subscriber in subscribers:
        assert [subscriber.read()[2] for _ in words] == words
        subscriber.close()
    wait_until(lambda: client("PUBSUB", "NUMSUB", "news") == [b"news", 0])


def test_an_idle_server_tells_listeners_and_caches_of_an_expiry(server, client):
    listener, cache = server.connect(), server.connect(3)
    listener("SUBSCRIBE", "__keyevent@0__:expired")
    cache("CLIENT", "TRACKING", "ON")
    cache.pipeline([("MULTI",), ("SET", "order", 1, "PX", 20), ("GET", "order"), ("EXEC",)])
    assert listener.read() == [b"message", b"__keyevent@0__:expired", b"order"]
    assert cache.read() == Push([b"invalidate", [b"order"]])


@pytest.mark.parametrize("command", ["EVAL", "EVAL_RO"])
def test_a_cache_tracks_the_keys_that_its_script_read(server, client, command):
    cache = server.connect(3)
    cache("CLIENT", "TRACKING", "ON")
    cache(command, "return redis.call('GET', 'read')", 1, "only-declared")
    client.pipeline([("SET", "only-declared", 1), ("SET", "read", 1)])
    assert cache.read() == Push([b"invalidate", [b"read"]])


def test_watch_loses_no_update_among_rivals(server, client):
    def add_fifty(rival):
        added = 0
        while added < 50:
            _, count = rival.pipeline([("WATCH", "count"), ("GET", "count")])
            replies = rival.pipeline([("MULTI",), ("SET", "count", int(count) + 1), ("EXEC",)])
            added += replies[-1] != NULL_ARRAY

    client("SET", "count", 0)
    with ThreadPoolExecutor() as pool:
        list(pool.map(add_fifty, [server.connect() for _ in range(4)]))
    assert client("GET", "count") == b"200"


def test_info_and_client_list_count_what_clients_have_set_up(server, client):
    busy = server.connect(3)
    setup = ["SUBSCRIBE a", "PSUBSCRIBE b*", "CLIENT TRACKING ON", "GET c", "WATCH d e", "MULTI"]
    busy.pipeline(line.split() for line in [*setup, "PING"])
    fields = set(client("CLIENT", "LIST", "TYPE", "pubsub").decode().split())
    assert fields >= {"flags=Pxt", "sub=1", "psub=1", "multi=1", "watch=2", "redir=0"}
    names = ["pubsub_clients", "pubsub_patterns", "tracking_total_keys", "watching_clients"]
    assert [client.info()[name] for name in names] == ["1"] * 4
    busy.close()
    wait_until(lambda: [client.info()[name] for name in names] == ["0"] * 4)
