"""A verification code that works once, for five minutes, and allows three guesses."""

import os
import secrets

import redis

store = redis.from_url(os.environ.get("REDIS_URL", "redis://127.0.0.1:6379"))

CHECK = store.register_script("""
    local code = redis.call('HGET', KEYS[1], 'code')
    if not code then return 'no code' end
    local right = code == ARGV[1]
    if right or redis.call('HINCRBY', KEYS[1], 'guesses', -1) == 0 then
        redis.call('DEL', KEYS[1])
    end
    return right and 'accepted' or 'wrong'
""")


def issue(user: str) -> str:
    code = f"{secrets.randbelow(10**6):06}"
    key = f"code:{user}"
    store.pipeline().hset(key, mapping={"code": code, "guesses": 3}).expire(key, 300).execute()
    return code


def check(user: str, guess: str) -> str:
    return str(CHECK(keys=[f"code:{user}"], args=[guess]).decode())


code = issue("42")
print("a typo:", check("42", "12345"))
print("the code:", check("42", code))
print("the code again:", check("42", code))

code = issue("42")
print("three guesses:", ", ".join(check("42", guess) for guess in ("1", "2", "3")))
print("the code, too late:", check("42", code))
