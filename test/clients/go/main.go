// amqp091-go: the three ways to delay, with confirms, and a cancel by key.
package main

import (
	"fmt"
	"os"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	connection := must(amqp.Dial(os.Getenv("AMQP_URL")))
	channel := must(connection.Channel())
	check(channel.Confirm(false))
	check(channel.Qos(10, 0, false))

	delayed := amqp.Table{"x-delayed-type": "direct"}
	check(channel.ExchangeDeclare("shop", "x-delayed-message", true, false, false, false, delayed))
	must(channel.QueueDeclare("orders", true, false, false, false, amqp.Table{amqp.QueueTypeArg: amqp.QueueTypeQuorum}))
	check(channel.QueueBind("orders", "orders", "shop", false, nil))
	deadLetters := amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "orders"}
	must(channel.QueueDeclare("waiting", true, false, false, false, deadLetters))

	start := time.Now()
	publish := func(exchange, key, name, expiration string, headers amqp.Table) {
		message := amqp.Publishing{Body: []byte(name), Expiration: expiration, Headers: headers}
		if !must(channel.PublishWithDeferredConfirm(exchange, key, false, false, message)).Wait() {
			panic("not confirmed: " + name)
		}
	}
	publish("", "orders", "paid", "", amqp.Table{"x-deliver-in": "30m", "x-schedule-key": "order:42"})
	publish("tarry.cancel", "order:42", "", "", nil)
	publish("", "waiting", "in-40-days", "3456000000", nil)
	publish("", "waiting", "ttl", "500", nil)
	publish("shop", "orders", "x-delay", "", amqp.Table{"x-delay": 700})
	publish("", "orders", "x-deliver-at", "", amqp.Table{"x-deliver-at": start.Add(2 * time.Second)})

	deliveries := must(channel.Consume("orders", "", false, false, false, false, nil))
	for i := 0; i < 3; i++ {
		delivery := <-deliveries
		fmt.Println(string(delivery.Body), time.Since(start).Milliseconds())
		check(delivery.Ack(false))
	}
	check(connection.Close())
}
