package data

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"math/rand/v2"

	"github.com/starling-fl/starling/data/internal/input"
)

//go:embed mnist-mini/*.gz
var embedded embed.FS

// Names lists the values that [Source.Name] may take.
func Names() []string { return []string{"mnist-mini", "mnist", "fashion-mnist", "idx"} }

// Load reads a source.
func Load(ctx context.Context, src Source, _ *rand.Rand) (*Dataset, error) {
	var dir *input.Folder
	var err error
	if src.Name == "mnist-mini" {
		mini, _ := fs.Sub(embedded, "mnist-mini")
		dir, err = input.NewFolder(mini, "mnist-mini")
	} else {
		dir, err = input.OpenFolder(src.Path, src.Name, "raw")
	}
	if err != nil {
		return nil, fmt.Errorf("data.path: %w", err)
	}
	var d Dataset
	if d.Train, err = readIDX(ctx, dir, "train"); err != nil {
		return nil, fmt.Errorf("data.path: %w", err)
	}
	if d.Test, err = readIDX(ctx, dir, "t10k"); err != nil {
		return nil, fmt.Errorf("data.path: %w", err)
	}
	d.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(d.Train.Digest()+d.Test.Digest())))
	return &d, nil
}
