// Keeps one reminder for each appointment, however often the appointment changes.
import { connect } from 'tarrymq';

const queue = 'reminders';
const tarry = connect(process.env.TARRY_URL);
await tarry.queues.declare(queue);

async function remind(name, delay, body) {
  const { outcome } = await tarry.schedule({ queue, key: `reminder:${name}`, delay, body });
  console.log(`${outcome}: ${body}`);
}

await remind('dentist', '1d', 'Dentist at 9:00');
await remind('passport', '40d', 'Renew the passport');
await remind('dentist', '2d', 'Dentist at 14:30'); // The same key replaces the first, with its text and its time.

for await (const { key, body } of tarry.list({ keyPrefix: 'reminder:' })) console.log(`pending: ${key}, ${body}`);

// Rescheduling moves the time, and keeps the rest.
await tarry.reschedule({ key: 'reminder:dentist' }, { at: new Date(Date.now() + 500) });
await tarry.cancel({ key: 'reminder:passport' });

for (const message of await tarry.receive(queue, { wait: '10s' })) {
  console.log(`due: ${message.body}`);
  await tarry.ack(queue, message);
}
await tarry.close();
