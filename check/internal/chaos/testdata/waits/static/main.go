// Static waits a minute in each of Go's ways, and checks that a minute has passed.
package main

import (
	"fmt"
	"log"
	"net"
	"time"
)

func aMinute(wait func()) {
	began := time.Now()
	wait()
	if time.Since(began).Round(time.Second) != time.Minute || time.Since(began.Round(0)).Round(time.Second) != time.Minute {
		log.Fatal("it took ", time.Since(began))
	}
}

func main() {
	aMinute(func() { time.Sleep(time.Minute) })
	aMinute(func() { <-time.Tick(time.Minute) })
	aMinute(func() {
		conn, err := net.ListenUDP("udp", nil)
		if err != nil {
			log.Fatal(err)
		}
		conn.SetDeadline(time.Now().Add(time.Minute))
		conn.Read(make([]byte, 1))
	})
	fmt.Println("leader 3")
}
