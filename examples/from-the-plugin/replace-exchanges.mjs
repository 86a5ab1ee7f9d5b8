// Replaces the plugin's exchanges in one vhost with ones that Tarry's front delays, and binds them as they were.
// It can be run again with the same file. See docs/from-the-plugin.md.
//
//   node replace-exchanges.mjs definitions.json amqp://user:password@tarry:5673/%2F
import { readFileSync } from 'node:fs';
import amqp from 'amqplib';

const [file, url] = process.argv.slice(2);
if (!URL.canParse(url)) {
  console.error('usage: node replace-exchanges.mjs DEFINITIONS_FILE FRONT_URL');
  process.exit(2);
}

const vhost = decodeURIComponent(new URL(url).pathname.slice(1)) || '/';
const definitions = JSON.parse(readFileSync(file, 'utf8'));
// The export of a single vhost does not name it.
const here = (items = []) => items.filter((item) => (item.vhost ?? vhost) === vhost);

const delayed = here(definitions.exchanges).filter(({ type }) => type === 'x-delayed-message');
if (delayed.length === 0) {
  console.error(`${file} has no x-delayed-message exchange in vhost ${vhost}; end the URL with the right vhost`);
  process.exit(1);
}
// An auto-delete exchange goes with its last binding, which may be one to a delayed exchange.
const exchanges = here(definitions.exchanges).filter((each) => delayed.includes(each) || each.auto_delete);
const names = new Set(exchanges.map(({ name }) => name));
const bindings = here(definitions.bindings).filter(
  (each) => names.has(each.source) || (each.destination_type === 'exchange' && names.has(each.destination)),
);

const connection = await amqp.connect(url);
const channel = await connection.createChannel();

for (const { name } of delayed) await channel.deleteExchange(name);
for (const { name, type, durable, auto_delete: autoDelete, internal, arguments: args } of exchanges) {
  await channel.assertExchange(name, type, { durable, autoDelete, internal, arguments: args });
}
for (const { source, destination, destination_type: kind, routing_key: key, arguments: args } of bindings) {
  await channel[kind === 'queue' ? 'bindQueue' : 'bindExchange'](destination, source, key, args);
}
await connection.close();

for (const { name } of delayed) {
  console.log(`replaced ${name}; bindings from it: ${bindings.filter(({ source }) => source === name).length}`);
}
