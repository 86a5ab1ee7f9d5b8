import { expect, test } from 'vitest';
import { parseBridges } from '../../../src/config/bridges.ts';
import { rabbitVhost } from '../../support/rabbitmq.ts';
import { declareDelayed, delay, publish } from '../front/harness.ts';
import { startConsole } from './harness.ts';
test('shots', async () => {
  const rabbit = await rabbitVhost(); const vhost = rabbit.vhost;
  const direct = await rabbit.channel(); await direct.assertQueue('intake');
  const { broker, tarry: root, open } = await startConsole({ vhosts: ['/', vhost], frontPort: 0, frontUpstream: rabbit.url,
    sinks: parseBridges(JSON.stringify({ billing: { vhost, url: rabbit.url, exchange: 'missing' }, locked: { vhost, url: rabbit.urlOf({ password: 'wrong' }), exchange: 'events' } })),
    sources: parseBridges(JSON.stringify({ shop: { vhost, url: rabbit.url, queue: 'intake', to: 'billing' } })) });
  const tarry = root.withVhost(vhost);
  const channel = await rabbit.channel(await rabbit.connect({ port: broker.server.frontPort }));
  await declareDelayed(channel, 'later'); await declareDelayed(channel, 'orders.delayed', 'topic');
  await publish(channel, 'later', 'k', 'soon', delay(9e6, { 'x-schedule-key': 'order:1' }));
  await publish(channel, '', 'jobs', 'soon', {headers:{ 'x-deliver-in': '5h' }});
  await publish(channel, 'later', 'k', 'lost', delay(1000, { 'x-schedule-key': 'order:2' }));
  await tarry.scheduleBatch(['billing', 'locked'].map((queue) => ({ queue, delay: '1h', body: 'invoice' })));
  await publish(direct, '', 'intake', 'timeless');
  await broker.advance(3690_000);
  await expect.poll(() => tarry.count({ state: 'parked' })).toBe(3);
  const page = await open(`/bridges?vhost=${vhost}`, {viewport:{width:1280,height:1100}});
  let n=0; const shot=async(p=page)=>{await p.waitForTimeout(900); await p.screenshot({path:`/tmp/s/show-${n++}.png`})};
  await page.getByText('Failing').waitFor(); await shot(); await page.setViewportSize({width:1280,height:620});
  for (const p of ['topology?','scheduled?','parked?message=order:2&']) { await page.evaluate(h=>{location.hash=h},`/${p}vhost=${vhost}`); await shot(); }
  await shot(await open(`/bridges?vhost=${vhost}`, {locale:'zh-CN',colorScheme:'dark',viewport:{width:390,height:1400}}));
});
