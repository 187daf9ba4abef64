package migrate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/keyferry/keyferry/internal/cli/yamlfile"
	"github.com/keyferry/keyferry/internal/fault"
	"github.com/keyferry/keyferry/internal/store/driver"
)

// FileOptions says which manifests to bring to v1.
type FileOptions struct {
	// Paths are files, folders or yamlfile.Stdin, whose result goes to Stdout.
	Paths     []string
	Providers []driver.Provider
	// DryRun only says what would change.
	DryRun bool
	Stdin  io.Reader
	Stdout io.Writer
	// Log is told what was done.
	Log io.Writer
}

// Files rewrites manifests in place. A file that cannot be rewritten is left whole and does not stop the others.
func Files(options FileOptions) error {
	paths, err := yamlfile.Find(options.Paths)
	if err != nil {
		return err
	}
	var changed, failed int
	for _, path := range paths {
		switch objects, err := options.rewriteFile(path); {
		case err != nil:
			failed++
			fmt.Fprintln(options.Log, err)
		case objects > 0:
			changed++
			fmt.Fprintf(options.Log, "%s: %s to v1\n", yamlfile.Name(path), count(objects, "object"))
		}
	}
	verb := "Changed"
	if options.DryRun {
		verb = "Would change"
	}
	fmt.Fprintf(options.Log, "%s %d of %s.\n", verb, changed, count(len(paths), "file"))
	if failed > 0 {
		return fault.New(fault.Invalid, "%s could not be rewritten", count(failed, "file")).Remedy("see the messages above")
	}
	return nil
}

func (o FileOptions) rewriteFile(path string) (objects int, err error) {
	content, err := yamlfile.Load(path, o.Stdin)
	if err != nil {
		return 0, err
	}
	result := Rewritten{Content: content}
	// Folders also hold files that are no manifests, such as Helm templates.
	if yamlfile.Mentions(content, group) {
		if result, err = Rewrite(path, content, o.Providers); err != nil {
			return 0, err
		}
	}
	for _, note := range result.Notes {
		fmt.Fprintln(o.Log, note)
	}
	switch {
	case o.DryRun:
	case path == yamlfile.Stdin:
		_, err = o.Stdout.Write(result.Content)
	case result.Objects > 0:
		err = replaceFile(path, result.Content)
	}
	if err != nil {
		return 0, yamlfile.FileError(path, err)
	}
	return result.Objects, nil
}

// replaceFile leaves either the old content or the new, and keeps the mode and any symbolic link.
func replaceFile(path string, content []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file; use -f - for a pipe")
	}
	next, err := os.CreateTemp(filepath.Dir(path), ".keyferry-*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(content)
	if err = errors.Join(err, next.Chmod(info.Mode().Perm()), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
