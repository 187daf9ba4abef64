// Command release packages keyferry as a container image and as archives. It
// needs no container daemon and no base image, and equal input gives equal bytes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
)

const usage = `usage: release image [flags]        write OUT/keyferry-image.tar, an OCI archive
       release dist [flags]         write an archive for each platform, and OUT/checksums.txt
       release push ARCHIVE IMAGE   copy an OCI archive to a registry`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 3 && args[0] == "push" {
		return push(ctx, args[1], args[2])
	}
	if len(args) == 0 {
		return errors.New(usage)
	}
	pack := map[string]func(context.Context, release) error{"image": writeImage, "dist": writeDist}[args[0]]
	if pack == nil {
		return errors.New(usage)
	}
	var r release
	flags := flag.NewFlagSet(args[0], flag.ContinueOnError)
	flags.StringVar(&r.source, "source", ".", "the checkout")
	flags.StringVar(&r.out, "out", "dist", "the directory to write to")
	flags.StringVar(&r.version, "version", "dev", "what keyferry version prints, and the image's tag")
	platforms := flags.String("platforms", "linux/amd64", "OS/ARCH pairs, separated by commas or spaces")
	err := flags.Parse(args[1:])
	if err != nil {
		return err
	}
	if r.platforms, err = parsePlatforms(*platforms); err != nil {
		return err
	}
	if !versionPattern.MatchString(r.version) {
		return fmt.Errorf("the version %q cannot be an image's tag; use letters, digits, '.', '_' and '-'", r.version)
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	return pack(ctx, r)
}
