<?php

// Closes an order that is still unpaid after a delay, using a message TTL and a dead-letter exchange.
//
//   php with-php-amqplib.php [seconds]

declare(strict_types=1);

use PhpAmqpLib\Connection\AMQPStreamConnection;
use PhpAmqpLib\Message\AMQPMessage;
use PhpAmqpLib\Wire\AMQPTable;

// Composer's autoloader if there is one, otherwise that of Debian's php-amqplib package.
require is_file(__DIR__ . '/vendor/autoload.php') ? __DIR__ . '/vendor/autoload.php' : 'PhpAmqpLib/autoload.php';

$url = parse_url(getenv('AMQP_URL') ?: 'amqp://guest:guest@127.0.0.1:5672');
$delaySeconds = (int) ($argv[1] ?? 3); // A real shop would wait 30 minutes: 30 * 60.

$orders = []; // Stands in for the shop's database.

$connection = new AMQPStreamConnection(
    $url['host'],
    $url['port'] ?? 5672,
    rawurldecode($url['user'] ?? 'guest'),
    rawurldecode($url['pass'] ?? 'guest'),
    rawurldecode(substr($url['path'] ?? '', 1)) ?: '/',
);
$channel = $connection->channel();

// Nobody consumes the waiting queue. Each message expires there at its own time and moves on to the timeouts.
$channel->exchange_declare('php.orders', 'direct', durable: true, auto_delete: false);
$channel->queue_declare('php.order-timeouts', durable: true, auto_delete: false);
$channel->queue_bind('php.order-timeouts', 'php.orders', 'timeout');
$channel->queue_declare('php.orders-waiting', durable: true, auto_delete: false, arguments: new AMQPTable([
    'x-dead-letter-exchange' => 'php.orders',
    'x-dead-letter-routing-key' => 'timeout',
]));

$channel->confirm_select();
$channel->set_nack_handler(fn () => throw new RuntimeException('the broker refused a timeout check'));

foreach ([1001, 1002] as $id) {
    $orders[$id] = 'unpaid';
    $channel->basic_publish(new AMQPMessage(json_encode(['orderId' => $id]), [
        'delivery_mode' => AMQPMessage::DELIVERY_MODE_PERSISTENT,
        'content_type' => 'application/json',
        'expiration' => (string) ($delaySeconds * 1000),
    ]), routing_key: 'php.orders-waiting');
    $channel->wait_for_pending_acks(timeout: 10); // From here on, the check survives a crash of the broker.
    echo "order $id placed, to be checked in {$delaySeconds}s\n";
}

$orders[1001] = 'paid';
echo "order 1001 paid\n";

// In a shop, the rest is a worker that runs for ever.
$unchecked = $orders;
$checkOrder = function (AMQPMessage $message) use (&$orders, &$unchecked): void {
    $id = json_decode($message->getBody(), flags: JSON_THROW_ON_ERROR)->orderId;
    $status = $orders[$id] ?? 'unknown';
    // A check can come twice, so it changes only an order that is still unpaid.
    if ($status === 'unpaid') {
        $orders[$id] = 'closed';
        echo "order $id closed: not paid in time\n";
    } else {
        echo "order $id left alone: $status\n";
    }
    $message->ack(); // Only after the work: if the worker dies first, the check comes again.
    unset($unchecked[$id]);
};
$channel->basic_qos(0, 10, false);
$channel->basic_consume('php.order-timeouts', callback: $checkOrder);
while ($unchecked) {
    $channel->wait();
}

$channel->close();
$connection->close();
