"""A lock's holder stalls past its deadline. Its fencing token keeps its late write out."""

from common import connect

store = connect()
highest_token = 0


def write(owner: str, token: int) -> None:
    """Stands for: UPDATE report SET ..., token = :token WHERE token <= :token."""
    global highest_token
    highest_token = max(highest_token, token)
    print(f"{owner}'s write:", "accepted" if token == highest_token else "refused")


stalled = store.execute_command("LOCK", "report", "first", 100)
current = store.execute_command("LOCK", "report", "second", 30_000, "WAIT", 30_000)
write("second", current)
write("first", stalled)
print("first's UNLOCK:", store.execute_command("UNLOCK", "report", "first"))
print("second's UNLOCK:", store.execute_command("UNLOCK", "report", "second"))
