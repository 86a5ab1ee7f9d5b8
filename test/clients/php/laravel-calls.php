<?php
// Through php-amqplib, what a delay with bschmitt/laravel-amqp asks of a broker: a vhost of its own, an exclusive
// queue whose TTL has the wire type I, and a fanout exchange for its dead letters.
require 'PhpAmqpLib/autoload.php';

use PhpAmqpLib\Connection\AMQPStreamConnection;
use PhpAmqpLib\Message\AMQPMessage;

['host' => $host, 'port' => $port, 'user' => $user, 'pass' => $password] = parse_url(getenv('AMQP_URL'));
$connect = fn () => new AMQPStreamConnection($host, $port, $user, $password, '/test');

$consumer = $connect();
$orders = $consumer->channel();
$orders->exchange_declare('expired', 'fanout', false, true, false);
$orders->queue_declare('orders', false, true, false, false);
$orders->queue_bind('orders', 'expired');

$publisher = $connect();
$waiting = $publisher->channel();
$waiting->exchange_declare('shop', 'topic', false, true, false);
$arguments = ['x-message-ttl' => ['I', 800], 'x-dead-letter-exchange' => ['S', 'expired']];
$waiting->queue_declare('waiting', false, true, true, false, false, $arguments);
$waiting->queue_bind('waiting', 'shop', 'order.close');
$start = microtime(true);
$waiting->basic_publish(new AMQPMessage('ttl', ['content_type' => 'text/plain', 'delivery_mode' => 2]), 'shop', 'order.close');

$orders->basic_qos(0, 1, false);
$orders->basic_consume('orders', callback: function (AMQPMessage $message) use ($start): void {
    printf("%s %d\n", $message->body, round((microtime(true) - $start) * 1000));
    $message->ack();
    $message->getChannel()->basic_cancel($message->getConsumerTag());
});
while ($orders->is_consuming()) $orders->wait();
$publisher->close();
$consumer->close();
