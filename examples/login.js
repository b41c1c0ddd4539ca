// Login tokens in Express. Each request renews the token, and 30 idle minutes end it.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { RedisStore } from "connect-redis";
import express from "express";
import session from "express-session";
import { createClient } from "redis";

const client = createClient({ url: process.env.REDIS_URL ?? "redis://127.0.0.1:6379" });
await client.connect();

const app = express();
app.use(
  session({
    store: new RedisStore({ client }),
    secret: randomUUID(), // A real site keeps one secret across restarts.
    cookie: { maxAge: 30 * 60 * 1000 },
    rolling: true,
    resave: false,
    saveUninitialized: false,
  }),
);
app.post("/login/:user", (req, res) => {
  req.session.user = req.params.user; // A real site checks a password first.
  res.send("welcome");
});
app.get("/me", (req, res) => (req.session.user ? res.send(req.session.user) : res.sendStatus(401)));
app.post("/logout", (req, res, next) => {
  req.session.destroy((error) => (error ? next(error) : res.send("goodbye")));
});

const site = app.listen(0, "127.0.0.1");
await once(site, "listening");

// A browser's part.
let cookie = "";
async function visit(method, path) {
  const url = `http://127.0.0.1:${site.address().port}${path}`;
  const response = await fetch(url, { method, headers: { cookie } });
  cookie = response.headers.get("set-cookie")?.split(";")[0] ?? cookie;
  console.log(`${method} ${path}: ${response.status} ${await response.text()}`);
}
await visit("GET", "/me");
await visit("POST", "/login/guest");
await visit("GET", "/me");
await visit("POST", "/logout");
await visit("GET", "/me");

site.close();
site.closeAllConnections();
await client.close();
