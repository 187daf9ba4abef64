package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func writeDist(ctx context.Context, r release) error {
	var checksums []byte
	for _, target := range r.platforms {
		archive, err := r.archive(ctx, target)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%s_%s_%s_%s.tar.gz", program, r.version, target.os, target.arch)
		if err := r.write(name, archive); err != nil {
			return err
		}
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return r.write("checksums.txt", checksums)
}

func (r release) archive(ctx context.Context, target platform) ([]byte, error) {
	license, err := r.license()
	if err != nil {
		return nil, err
	}
	binary, err := r.compile(ctx, target)
	if err != nil {
		return nil, err
	}
	plain, err := tarOf(
		entry{name: "LICENSE", mode: 0o644, content: license},
		entry{name: program, mode: 0o755, content: binary},
		entry{name: "kubectl-" + program, mode: 0o777, link: program},
	)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err = zipper.Write(plain)
	err = errors.Join(err, zipper.Close())
	return packed.Bytes(), err
}

func (r release) write(name string, content []byte) error {
	path := filepath.Join(r.out, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	fmt.Println("wrote", path)
	return nil
}
