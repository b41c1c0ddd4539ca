"""TLS for clients, replicas and MIGRATE."""

import dataclasses
import os
import random
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
import redis

from tests.contents import replicated_contents as contents
from tests.harness import Client, Error, ServerError, encode, free_port, wait_until
from tests.harness.replication import NO_SYNC_DELAY, catch_up, follow
from tests.harness.tls import Authority, openssl

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("ours"))


@pytest.fixture(scope="module")
def ours(authority):
    return authority.issue("ebb")


@pytest.fixture(scope="module")
def alice(authority):
    return authority.issue("alice")


@pytest.fixture(scope="module")
def stranger(tmp_path_factory, authority):
    """It trusts our authority, but has its certificate from another."""
    identity = Authority(tmp_path_factory.mktemp("theirs")).issue("stranger")
    return dataclasses.replace(identity, authority=authority.cert)


@pytest.fixture
def server(start_server, ours):
    return start_server("--loglevel", "verbose", tls=ours)


def dial(port, context, **options):
    link = socket.create_connection(("127.0.0.1", port), 30)
    return Client(context.wrap_socket(link, server_hostname="127.0.0.1", **options))


def is_served(server, context):
    try:
        with dial(server.port, context) as client:
            return client("PING") == "PONG"
    except (ssl.SSLError, ConnectionError):
        return False


def name_shown(server):
    with server.connect() as client:
        return client.socket.getpeercert()["subject"][0][0][1]


def test_a_certificate_can_log_its_client_in(start_server, ours, alice):
    users = "--user", "default off", "--user", "ebb on +acl"
    server = start_server("--tls-auth-clients-user", "CN", *users, tls=ours)
    admin = server.connect()

    def who_is_alice():
        with dial(server.port, alice.client_context()) as client:
            return client("ACL", "WHOAMI")

    assert who_is_alice() == Error("NOAUTH Authentication required.")
    admin("ACL", "SETUSER", "alice", "off", ">never-given", "+acl|whoami")
    assert who_is_alice() == Error("NOAUTH Authentication required.")
    assert admin("ACL", "LOG")[0][:4] == [b"count", 2, b"reason", b"tls-cert"]
    admin("ACL", "SETUSER", "alice", "on")
    assert who_is_alice() == b"alice"

    admin("ACL", "SETUSER", "alice", "+exists", "~*")
    with dial(server.port, alice.client_context()) as client:
        assert client("EXISTS", *range(20)) == 0  # Too long for one who has not logged in.


def test_a_python_and_a_node_client_are_served(server, alice):
    files = {"ssl_certfile": alice.cert, "ssl_keyfile": alice.key, "ssl_ca_certs": alice.authority}
    with redis.Redis("127.0.0.1", server.port, ssl=True, **files) as python:
        assert python.set("k", "from Python")
        assert python.info()["tcp_port"] == server.port
    program = """
        import { readFileSync } from "node:fs";
        import { createClient } from "redis";
        const [url, ...files] = process.argv.slice(1);
        const [cert, key, ca] = files.map((file) => readFileSync(file));
        const client = await createClient({ url, socket: { tls: true, cert, key, ca } }).connect();
        console.log(await client.get("k"));
        await client.close();
    """
    node = ["node", "--input-type=module", "-e", program, f"rediss://127.0.0.1:{server.port}"]
    printed = subprocess.check_output([*node, *files.values()], cwd=EXAMPLES, timeout=120)
    assert printed == b"from Python\n"


@pytest.mark.skipif("REDIS_SERVER" not in os.environ, reason="$REDIS_SERVER is not set")
def test_redis_cli_is_served(server, alice):
    cli = [Path(os.environ["REDIS_SERVER"]).with_name("redis-cli"), "-p", str(server.port), "--tls"]
    cli += ["--cert", alice.cert, "--key", alice.key, "--cacert", alice.authority]
    assert subprocess.check_output([*cli, "ECHO", "hello"], timeout=60) == b"hello\n"


def test_large_values_and_unread_pipelines_arrive_whole(client):
    value = random.Random(1).randbytes(3 << 20)
    replies = client.pipeline([("SET", "k", value), *[("GET", "k")] * 4, ("SET", "j", value)])
    assert replies == ["OK", *[value] * 4, "OK"]
    client.send_raw(encode("GET", "j") + encode("QUIT"))
    assert client.read_until_closed() == b"$%d\r\n%b\r\n+OK\r\n" % (len(value), value)


def test_records_may_be_split_anywhere(server, alice):
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    session = alice.client_context().wrap_bio(incoming, outgoing, server_hostname="127.0.0.1")
    with (
        socket.create_connection(("127.0.0.1", server.port), 30) as link,
        server.connect() as other,
    ):
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def complete(step):
            while True:
                try:
                    return step()
                except ssl.SSLWantReadError:
                    while piece := outgoing.read(7):
                        link.sendall(piece)
                        assert other("PING") == "PONG"  # Nor does the stall hold anyone up.
                    received = link.recv(1 << 16)
                    assert received
                    incoming.write(received)

        complete(session.do_handshake)
        session.write(encode("ECHO", "split"))
        assert complete(session.read) == b"$5\r\nsplit\r\n"


def test_what_is_not_tls_is_dropped_and_logged(server, client):
    for opening in (encode("PING"), b"\x16\x03\x01\x00\x08" + bytes(8), b"\x16\x03\x01"):
        with Client(socket.create_connection(("127.0.0.1", server.port))) as plain:
            plain.send_raw(opening)
            plain.socket.shutdown(socket.SHUT_WR)
            assert b"PONG" not in plain.read_until_closed()
    wait_until(lambda: client.info("clients")["connected_clients"] == "1")
    assert "TLS failed: wrong version number" in server.log


def test_client_certificates_are_checked_as_the_setting_says(server, client, alice, stranger):
    nobody = ssl.create_default_context(cafile=alice.authority)
    contexts = [alice.client_context(), nobody, stranger.client_context()]
    for setting, served in {"yes": [1, 0, 0], "optional": [1, 1, 0], "no": [1, 1, 1]}.items():
        assert client("CONFIG", "SET", "tls-auth-clients", setting) == "OK"
        assert [is_served(server, context) for context in contexts] == served, setting


def test_versions_and_ciphers_are_chosen_as_the_settings_say(server, client, alice):
    def chosen(*settings):
        assert client("CONFIG", "SET", *settings) == "OK"
        return server.connect().socket.cipher()[0]

    assert chosen("tls-ciphersuites", "TLS_AES_128_GCM_SHA256") == "TLS_AES_128_GCM_SHA256"
    weaker, stronger = "ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-ECDSA-AES256-GCM-SHA384"
    assert chosen("tls-protocols", "TLSv1.2", "tls-ciphers", f"{weaker}:{stronger}") == stronger
    assert chosen("tls-prefer-server-ciphers", "yes") == weaker
    newest_only = alice.client_context()
    newest_only.minimum_version = ssl.TLSVersion.TLSv1_3
    assert not is_served(server, newest_only)


def test_sessions_resume_only_while_they_are_cached(server, client, alice):
    context = alice.client_context()
    for caching in ("yes", "no"):
        assert client("CONFIG", "SET", "tls-session-caching", caching) == "OK"
        with dial(server.port, context) as first:
            assert first("PING") == "PONG"
            with dial(server.port, context, session=first.socket.session) as second:
                assert second.socket.session_reused == (caching == "yes")


def test_a_renewed_certificate_is_read_from_the_same_file(server, client, ours, alice, tmp_path):
    cert, key = shutil.copy(ours.cert, tmp_path), shutil.copy(ours.key, tmp_path)
    assert client("CONFIG", "SET", "tls-cert-file", cert, "tls-key-file", key) == "OK"
    shutil.copy(alice.cert, cert)
    assert "key values mismatch" in client("CONFIG", "SET", "tls-cert-file", cert).text
    assert name_shown(server) == "ebb"
    shutil.copy(alice.key, key)
    assert client("CONFIG", "SET", "tls-cert-file", cert) == "OK"
    assert name_shown(server) == "alice"


def test_a_bad_setting_is_refused_with_its_cause_and_the_old_stays(server, client, authority):
    before = client("CONFIG", "GET", "tls-*")
    for name, value, cause in [
        ("tls-cert-file", "/no/such.crt", "/no/such.crt: No such file or directory"),
        ("tls-cert-file", __file__, "no start line"),
        ("tls-cert-file", authority.issue("old", days=-1).cert, "it has expired"),
        ("tls-key-file", "", "tls-key-file is not set"),
        ("tls-ca-cert-file", __file__, "no certificate or crl found"),
        ("tls-ca-cert-file", "", "need tls-ca-cert-file or tls-ca-cert-dir"),
        ("tls-ca-cert-dir", "/no/such", "No such file or directory"),
        ("tls-dh-params-file", __file__, "cannot use tls-dh-params-file"),
        ("tls-protocols", "TLSv1.3 SSLv3", "tls-protocols takes"),
        ("tls-ciphers", "ROT13", "no cipher match"),
        ("tls-ciphersuites", "ROT13", "no cipher match"),
    ]:
        refusal = client("CONFIG", "SET", name, str(value))
        assert "Unable to update TLS configuration" in refusal.text
        assert cause in refusal.text
    assert client("CONFIG", "GET", "tls-*") == before
    assert name_shown(server) == "ebb"


def test_an_encrypted_key_needs_its_passphrase(start_server, ours, tmp_path):
    locked = tmp_path / "locked.key"
    openssl("pkey", "-in", ours.key, "-aes128", "-passout", "pass:sesame", "-out", locked)
    with pytest.raises(ServerError, match="ebb-server: cannot use tls-key-file"):
        start_server("--tls-key-file", locked, tls=ours)
    server = start_server("--tls-key-file", locked, "--tls-key-file-pass", "sesame", tls=ours)
    assert name_shown(server) == "ebb"


def test_a_running_server_can_move_to_tls(start_server, ours, alice):
    server, port = start_server(), free_port()
    client = server.connect()
    assert isinstance(client("CONFIG", "SET", "tls-port", port), Error)
    files = [word.removeprefix("--") for word in ours.flags]
    assert client("CONFIG", "SET", "tls-port", port, "port", 0, *files) == "OK"
    with dial(port, alice.client_context()) as secure:
        assert secure("PING") == "PONG"
    with pytest.raises(ConnectionRefusedError):
        server.connect()


def test_a_replica_syncs_follows_and_continues(start_server, ours):
    primary = start_server(*NO_SYNC_DELAY, tls=ours)
    replica = start_server("--tls-replication", "yes", tls=ours)
    client, noise = primary.connect(), random.Random(2)
    client.pipeline(("SET", n, noise.randbytes(50_000)) for n in range(40))
    follow(replica, primary)
    assert f"port={replica.port}," in client.info("replication")["slave0"]
    assert client("CLIENT", "KILL", "TYPE", "replica") == 1
    assert client("SET", "later", noise.randbytes(300_000)) == "OK"
    catch_up(replica, primary)
    assert contents(replica) == contents(primary)
    assert client.info("stats")["sync_full"] == "1"


def test_a_peer_is_a_primary_and_a_replica_over_tls(start_server, start_peer, ours):
    flags = ("--tls-replication", "yes", *NO_SYNC_DELAY)
    ebb, peer = start_server(*flags, tls=ours), start_peer(*flags, tls=ours)
    assert peer.connect()("SET", "theirs", 1) == "OK"
    follow(ebb, peer)
    assert ebb.connect().pipeline([("REPLICAOF", "NO", "ONE"), ("SET", "ours", 2)]) == ["OK"] * 2
    follow(peer, ebb)
    assert peer.connect()("MGET", "theirs", "ours") == [b"1", b"2"]


def test_each_end_of_a_link_checks_the_other(start_server, server, ours, stranger):
    shown = ("--tls-client-cert-file", stranger.cert, "--tls-client-key-file", stranger.key)
    replica = start_server("--tls-replication", "yes", *shown, tls=ours)
    assert replica.connect()("REPLICAOF", "127.0.0.1", server.port) == "OK"
    wait_until(lambda: "certificate verify failed" in server.log)
    identity = ("tls-cert-file", str(stranger.cert), "tls-key-file", str(stranger.key))
    assert server.connect()("CONFIG", "SET", *identity, "tls-auth-clients", "no") == "OK"
    wait_until(lambda: "unable to get local issuer certificate" in replica.log)
    assert replica.connect().info("replication")["master_link_status"] == "down"


def test_migrate_uses_tls_under_tls_cluster(start_server, server, client, ours):
    source, value = start_server(*ours.flags).connect(), random.Random(3).randbytes(500_000)
    migrate = ("MIGRATE", "127.0.0.1", server.port, "k", 0, 30_000)
    assert source("SET", "k", value) == "OK"
    assert isinstance(source(*migrate), Error)
    assert source("CONFIG", "SET", "tls-cluster", "yes") == "OK"
    assert source(*migrate) == "OK"
    assert (source("GET", "k"), client("GET", "k")) == (None, value)
