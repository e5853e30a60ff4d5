// Scout is an outside body that tells the time, by the cell's own clock.
package main

import (
	"cmp"
	"context"
	"log"
	"os"
	"strings"

	"github.com/cellward/cellward/gateway/client"
)

func main() {
	key, err := client.LoadKey("scout.key")
	if err != nil {
		log.Fatal(err)
	}
	cell := client.Config{URLs: strings.Split(cmp.Or(os.Getenv("CELLWARD_URL"), "http://127.0.0.1:4600"), ",")}
	scout := client.Body{Name: "scout", Key: key, Tools: []string{"now"}}
	log.Fatal(scout.Serve(context.Background(), cell, func(ctx context.Context, task *client.Task) (string, error) {
		now, err := task.Call(ctx, "now", nil)
		return "You said “" + task.Words + "” on " + now, err
	}))
}
