// An application that has installed Tarry. It prints what it received from a server, and from a broker of its own.
import { connect } from 'tarrymq';
import { openEmbedded } from 'tarrymq/embedded';

for (const tarry of [connect(process.argv[2]), await openEmbedded()]) {
  await tarry.queues.declare('timeouts');
  for (const order of ['paid', 'unpaid'])
    await tarry.schedule({ queue: 'timeouts', key: order, delay: '30m', body: order });
  await tarry.cancel({ key: 'paid' });
  await tarry.reschedule({ key: 'unpaid' }, { delay: 1 });
  console.log(await new Promise((resolve) => tarry.work('timeouts', ({ body }) => resolve(body))));
  await tarry.close();
}
