// A BullMQ job that runs half a second after it is added, and is tried again when it fails.
import { Queue, QueueEvents, Worker } from "bullmq";
import Redis from "ioredis";

const connection = new Redis(process.env.REDIS_URL ?? "redis://127.0.0.1:6379", {
  maxRetriesPerRequest: null, // BullMQ's workers require it.
});
const queue = new Queue("mail", { connection });
const events = new QueueEvents("mail", { connection });
await events.waitUntilReady();

async function sendMail(job) {
  console.log(`attempt ${job.attemptsStarted} after ${Date.now() - job.timestamp} ms`);
  if (job.attemptsStarted === 1) throw new Error("the mail server is busy");
  return `sent a reminder of order ${job.data.order}`;
}
const worker = new Worker("mail", sendMail, { connection });

const job = await queue.add("reminder", { order: 1001 }, { delay: 500, attempts: 2 });
console.log(await job.waitUntilFinished(events));

await Promise.all([worker.close(), events.close(), queue.close()]);
await connection.quit();
