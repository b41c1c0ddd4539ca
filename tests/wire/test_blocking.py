"""What blocking needs of connections. src/commands/blocking_test.cc has the rest."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import NULL_ARRAY, encode, wait_until


@pytest.fixture(params=[1, 2], ids=["one reactor", "two reactors"])
def server(start_server, request):
    return start_server("--io-threads", str(request.param))


def wait_for_waiters(client, count):
    wait_until(lambda: int(client.info("clients")["blocked_clients"]) == count)


def test_commands_behind_a_blocked_one_wait_their_turn(server, client):
    waiter = server.connect()
    waiter.send_raw(
        encode("BLPOP", "jobs", 0) + encode("INCR", "done") + encode("BLPOP", "x", 0.01)
    )
    wait_for_waiters(client, 1)
    waiter.send("INCR", "done")
    assert client("GET", "done") is None
    client("RPUSH", "jobs", "a")
    assert [waiter.read() for _ in range(2)] == [[b"jobs", b"a"], 1]
    assert waiter.read() == NULL_ARRAY
    assert waiter.read() == 2


@pytest.mark.parametrize("queued", [0, 20_000])
def test_a_waiter_that_hangs_up_takes_nothing(server, client, queued):
    waiter = server.connect()
    waiter.send_raw(encode("BLPOP", "jobs", 0) + encode("INCR", "done") * queued)
    wait_for_waiters(client, 1)
    waiter.close()
    wait_for_waiters(client, 0)
    client("RPUSH", "jobs", "a")
    assert client("LLEN", "jobs") == 1


def test_a_waiter_sees_only_the_end_of_a_transaction(server, client):
    waiter = server.connect()
    waiter.send("BLPOP", "jobs", 0)
    wait_for_waiters(client, 1)
    client.pipeline([("MULTI",), ("RPUSH", "jobs", "undone"), ("DEL", "jobs"), ("EXEC",)])
    client.pipeline([("MULTI",), ("LPUSH", "jobs", "a"), ("LPUSH", "jobs", "b"), ("EXEC",)])
    assert waiter.read() == [b"jobs", b"b"]


def test_each_job_reaches_exactly_one_of_many_impatient_workers(server, client):
    def work(worker):
        jobs = []
        while jobs[-1:] != [b"stop"]:
            if (job := worker("BRPOP", "unused", "jobs", 0.001)) != NULL_ARRAY:
                jobs.append(job[1])
        return [int(job) for job in jobs[:-1]]

    workers = [server.connect() for _ in range(6)]
    with ThreadPoolExecutor(len(workers)) as pool:
        results = pool.map(work, workers)
        for job in [*range(1500), *["stop"] * len(workers)]:
            client("LPUSH", "jobs", job)
        taken = list(results)
    assert all(jobs == sorted(jobs) for jobs in taken)
    assert sorted(job for jobs in taken for job in jobs) == list(range(1500))
