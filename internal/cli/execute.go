package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// errNo is a command's answer rather than its failure: there are changes, or problems. It has been printed.
var errNo = errors.New("the answer is no")

// failsWithTwo is an annotation for a command whose exit code 1 is an answer.
const failsWithTwo = "keyferry/fails-with-two"

// Execute runs the command line in args, which start with the program's name, and returns the exit code.
func Execute(ctx context.Context, build Build, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := NewCommand(build)
	root.SetArgs(asPlugin(root, args))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errNo):
		return 1
	}
	failures := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		failures = joined.Unwrap()
	}
	for _, failure := range failures {
		fmt.Fprintln(stderr, "keyferry:", printable(failure.Error(), "\n\t"))
	}
	if command.Annotations[failsWithTwo] != "" {
		return 2
	}
	return 1
}

// asPlugin suits the command to the names under which kubectl runs a plugin, and returns its arguments.
func asPlugin(root *cobra.Command, args []string) []string {
	switch strings.TrimSuffix(filepath.Base(args[0]), ".exe") {
	case "kubectl_complete-keyferry":
		return append([]string{cobra.ShellCompRequestCmd}, args[1:]...)
	case "kubectl-keyferry":
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl keyferry"}
		for _, command := range root.Commands() {
			command.Example = strings.ReplaceAll(command.Example, " keyferry ", " kubectl keyferry ")
		}
	}
	return args[1:]
}
