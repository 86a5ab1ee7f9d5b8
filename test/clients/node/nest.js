// NestJS: a delayed exchange, a retry through a TTL and a dead-letter exchange, and a request over direct reply-to.
import 'reflect-metadata';
import { EventEmitter, once } from 'node:events';
import { AmqpConnection, Nack, RabbitMQModule, RabbitRPC, RabbitSubscribe } from '@golevelup/nestjs-rabbitmq';
import { Injectable, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';

const handled = new EventEmitter();

function report({ name, sentAt }) {
  console.log(name, Date.now() - sentAt);
  handled.emit(name);
}

class Orders {
  close(order, { properties }) {
    if (order.name === 'retry' && !properties.headers['x-death']) return new Nack(false);
    report(order);
  }

  echo(order) {
    return order;
  }
}

// Node runs no decorators, so they are applied as the compiler would.
const decorate = (name, decorator) =>
  decorator(Orders.prototype, name, Object.getOwnPropertyDescriptor(Orders.prototype, name));
const queueOptions = { deadLetterExchange: '', deadLetterRoutingKey: 'orders.wait' };
decorate('close', RabbitSubscribe({ exchange: 'shop', routingKey: 'close', queue: 'orders', queueOptions }));
decorate('echo', RabbitRPC({ exchange: 'calls', routingKey: 'echo', queue: 'echo' }));
Injectable()(Orders);

class Shop {}
const waiting = { messageTtl: 700, deadLetterExchange: '', deadLetterRoutingKey: 'orders' };
const rabbit = RabbitMQModule.forRoot({
  uri: process.env.AMQP_URL,
  exchanges: [
    { name: 'shop', type: 'x-delayed-message', options: { arguments: { 'x-delayed-type': 'direct' } } },
    { name: 'calls', type: 'topic' },
  ],
  queues: [{ name: 'orders.wait', options: waiting }],
});
Module({ imports: [rabbit], providers: [Orders] })(Shop);

const app = await NestFactory.createApplicationContext(Shop, { logger: ['error', 'warn'] });
const amqp = app.get(AmqpConnection);
const order = (name) => ({ name, sentAt: Date.now() });
const done = Promise.all([once(handled, 'delay'), once(handled, 'retry')]);
await amqp.publish('shop', 'close', order('in-40-days'), { headers: { 'x-delay': 40 * 86_400_000 } });
await amqp.publish('shop', 'close', order('delay'), { headers: { 'x-delay': 1000 } });
await amqp.publish('shop', 'close', order('retry'));
report(await amqp.request({ exchange: 'calls', routingKey: 'echo', payload: order('reply'), timeout: 60_000 }));
await done;
await app.close();
