// Delayed jobs with only a Redis client, and no polling loop. docs/redis.md says how to start Tarry for this.
import { Redis } from 'ioredis';

const redis = new Redis(process.env.REDIS_URL ?? 'redis://127.0.0.1:6379');

await redis.zadd('delayed', Date.now() + 1000, 'ask for a review');
await redis.zadd('delayed', Date.now() + 500, 'send the receipt');

for (let left = 2; left > 0; left--) {
  const popped = await redis.blpop('due', 10);
  if (!popped) throw new Error('nothing came: is Tarry running, with the source and the sink?');
  console.log(`due: ${popped[1]}`);
}
await redis.quit();
