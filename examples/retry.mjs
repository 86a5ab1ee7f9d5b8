// Retries a failing webhook with growing delays, and keeps one that never succeeds in a dead-letter queue.
import { connect } from 'tarrymq';

const tarry = connect(process.env.TARRY_URL);
await tarry.queues.declare('webhooks.failed');
await tarry.queues.declare('webhooks', {
  arguments: {
    'x-retry-delays': '100ms 200ms 400ms', // A real service would write '10s 1m 10m 1h'.
    'x-dead-letter-exchange': '',
    'x-dead-letter-routing-key': 'webhooks.failed',
  },
});

// Stands in for a call to a customer's server.
async function post(host, attempt) {
  if (host === 'gone.example' || attempt < 3) throw new Error('503 Service Unavailable');
  console.log(`${host}, attempt ${attempt}: delivered`);
}

await tarry.scheduleBatch([
  { queue: 'webhooks', body: 'flaky.example' },
  { queue: 'webhooks', body: 'gone.example' },
]);

// A handler that throws gets the message again after the queue's next delay.
tarry.work('webhooks', ({ body, attempt }) => post(body, attempt), {
  concurrency: 10,
  onError: (error, message) => {
    console.log(message ? `${message.body}, attempt ${message.attempt}: ${error.message}` : error.message);
  },
});

for (const message of await tarry.receive('webhooks.failed', { wait: '30s' })) {
  console.log(`${message.body}: given up`);
  await tarry.ack('webhooks.failed', message);
}
await tarry.close();
