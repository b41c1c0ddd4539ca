// Allows each caller three requests a minute.
import Redis from "ioredis";
import { RateLimiterRedis, RateLimiterRes } from "rate-limiter-flexible";

const storeClient = new Redis(process.env.REDIS_URL ?? "redis://127.0.0.1:6379");
const limiter = new RateLimiterRedis({ storeClient, keyPrefix: "rate", points: 3, duration: 60 });

async function request(caller) {
  try {
    const { remainingPoints } = await limiter.consume(caller);
    console.log(`${caller}: allowed, ${remainingPoints} left`);
  } catch (refusal) {
    if (!(refusal instanceof RateLimiterRes)) throw refusal;
    console.log(`${caller}: refused, retry in ${Math.ceil(refusal.msBeforeNext / 1000)} s`);
  }
}

for (const caller of ["busy", "busy", "busy", "busy", "quiet"]) await request(caller);
await storeClient.quit();
