<?php

// Logs in to /test with AMQPLAIN, schedules a slow and then a quick message, and prints each as JSON when it comes.
// If the broker refuses the login, prints the reason instead.

declare(strict_types=1);

use PhpAmqpLib\Connection\AMQPStreamConnection;
use PhpAmqpLib\Exception\AMQPConnectionClosedException;
use PhpAmqpLib\Message\AMQPMessage;
use PhpAmqpLib\Wire\AMQPTable;

require 'PhpAmqpLib/autoload.php';

function nowMs(): int
{
    return (int) (microtime(true) * 1000);
}

['host' => $host, 'port' => $port, 'user' => $user, 'pass' => $password] = parse_url(getenv('AMQP_URL'));
try {
    $connection = new AMQPStreamConnection($host, $port, $user, $password, '/test', login_method: 'AMQPLAIN');
} catch (AMQPConnectionClosedException $refusal) {
    exit(json_encode(['refused' => $refusal->getCode()]) . "\n");
}
$channel = $connection->channel();
$type = new AMQPTable(['x-delayed-type' => 'direct']);
$channel->exchange_declare('later', 'x-delayed-message', durable: true, auto_delete: false, arguments: $type);
$channel->queue_declare('orders', durable: true, auto_delete: false);
$channel->queue_bind('orders', 'later', 'timeout');
$channel->confirm_select();

$sentMs = [];
foreach (['slow' => 3000, 'quick' => 300] as $body => $delayMs) {
    $headers = new AMQPTable(['x-delay' => $delayMs, 'order' => ['id' => 42, 'gift' => true, 'items' => ['茶', 'cup']]]);
    $sentMs[$body] = nowMs();
    $channel->basic_publish(new AMQPMessage($body, ['application_headers' => $headers]), 'later', 'timeout');
}
$channel->wait_for_pending_acks(10);

$channel->basic_consume('orders', callback: function (AMQPMessage $message) use (&$sentMs): void {
    $body = $message->getBody();
    $headers = $message->get('application_headers')->getNativeData();
    echo json_encode(['body' => $body, 'afterMs' => nowMs() - $sentMs[$body], 'headers' => $headers]), "\n";
    $message->ack();
    unset($sentMs[$body]);
});
while ($sentMs) {
    $channel->wait(timeout: 30);
}
$channel->close();
$connection->close();
