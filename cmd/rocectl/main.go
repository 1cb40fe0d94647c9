// Command rocectl finds, explains and fixes the faults of RoCEv2 GPU clusters.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"rocectl/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets a command clean up; a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	// A hang-up does the same, unless nohup said otherwise. It may come twice, from the shell and from the kernel.
	if !signal.Ignored(syscall.SIGHUP) {
		ctx, _ = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
