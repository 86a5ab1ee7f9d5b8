<?php
// Symfony Messenger's AMQP transport, which declares a queue for each length of delay, and retries through them.
require 'Symfony/Component/Messenger/autoload.php';
require 'Symfony/Component/EventDispatcher/autoload.php';

use Psr\Container\ContainerInterface;
use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\Messenger\Bridge\Amqp\Transport\{AmqpTransport, Connection};
use Symfony\Component\Messenger\EventListener\SendFailedMessageForRetryListener;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\Retry\MultiplierRetryStrategy;
use Symfony\Component\Messenger\Stamp\DelayStamp;
use Symfony\Component\Messenger\{Envelope, MessageBus, Worker};

const HOUR_MS = 3_600_000;
const DISTINCT_DELAYS = 2000;

final class CloseOrder
{
    public float $sentAt;

    public function __construct(public string $name)
    {
        $this->sentAt = microtime(true);
    }
}

function always(object $service): ContainerInterface
{
    return new class ($service) implements ContainerInterface {
        public function __construct(private object $service) {}
        public function get($id): object { return $this->service; }
        public function has($id): bool { return true; }
    };
}

$transport = new AmqpTransport(Connection::fromDsn(getenv('AMQP_URL') . '/%2f/orders', ['confirm_timeout' => 60]));
for ($i = 0; $i < DISTINCT_DELAYS; $i++) {
    $transport->send(new Envelope(new CloseOrder('in-an-hour'), [new DelayStamp(HOUR_MS + $i)]));
}
$transport->send(new Envelope(new CloseOrder('delay'), [new DelayStamp(1000)]));
$transport->send(new Envelope(new CloseOrder('retry')));

$failuresLeft = 2;
$expected = 2;
$handle = function (CloseOrder $order) use (&$failuresLeft, &$expected, &$worker): void {
    if ($order->name === 'retry' && $failuresLeft-- > 0) throw new RuntimeException('not yet');
    printf("%s %d\n", $order->name, round((microtime(true) - $order->sentAt) * 1000));
    if (--$expected === 0) $worker->stop();
};
$events = new EventDispatcher();
$strategy = new MultiplierRetryStrategy(3, 300, 2);
$events->addSubscriber(new SendFailedMessageForRetryListener(always($transport), always($strategy)));
$bus = new MessageBus([new HandleMessageMiddleware(new HandlersLocator([CloseOrder::class => [$handle]]))]);
$worker = new Worker(['orders' => $transport], $bus, $events);
$worker->run(['sleep' => 20_000]);
