// Settles a game's arena each midnight in Berlin, over the night on which the clocks go forward.
// It runs on an embedded broker with a manual clock, so three days pass at once. With `connect()` the calls are the same.
import { ManualClock, openEmbedded } from 'tarrymq/embedded';

const timezone = 'Europe/Berlin';
const queue = 'settlements';

const clock = new ManualClock('2027-03-26T12:00:00Z');
const tarry = await openEmbedded({ clock });
await tarry.queues.declare(queue);

// Putting the same schedule again changes nothing, so every server may do it as it starts.
await tarry.schedules.put('arena', { cron: '0 0 * * *', timezone, message: { queue, body: 'daily arena' } });

// An event that ends once needs only a local time.
await tarry.schedule({ queue, at: '2027-03-28 20:00', timezone, body: 'spring festival' });

tarry.work(queue, ({ body, dueAt }) => {
  // The due time names the run, even if it is delivered late or twice.
  const local = new Date(dueAt).toLocaleString('sv-SE', { timeZone: timezone });
  console.log(`${body} settled at ${local} in Berlin, ${dueAt}`);
});

await clock.advance('3d');
await tarry.close();
