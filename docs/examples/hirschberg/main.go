// Command hirschberg checks an algorithm that is not one of elect's: Hirschberg and Sinclair's,
// whose rules are in rules.go. With the argument "play", it serves the page of elect play for it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/elect/elect/check"
	"github.com/elect/elect/spec"
)

var checker = check.For(hirschbergSinclair)

func main() {
	ctx := context.Background()
	if len(os.Args) == 2 && os.Args[1] == "play" {
		log.Fatal(checker.Play(ctx, 0, func(address string) { fmt.Println("Open", address) }))
	}
	for _, config := range []spec.Config{
		{IDs: []spec.ID{2, 4, 1, 3}},
		{IDs: []spec.ID{1, 2}, Budget: spec.Budget{Crashes: 1, Recoveries: 1}},
	} {
		result, err := checker.Explore(ctx, config, check.Options{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.Text)
		if result.Trace == nil {
			continue
		}
		if err := check.SaveTrace("hirschberg-failure.jsonl", *result.Trace); err != nil {
			log.Fatal(err)
		}
		fmt.Println("To draw the first failure: elect show hirschberg-failure.jsonl -o failure.html")
	}
}
